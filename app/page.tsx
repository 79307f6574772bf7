import { redirect } from "next/navigation";
import { EVENTS_PATH } from "@/components/paths";

export default function HomePage(): never {
  redirect(EVENTS_PATH);
}
