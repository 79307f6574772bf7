import type { ReactNode } from "react";
import { SoloPage } from "@/components/shell/solo-page";

export default function Forbidden(): ReactNode {
  return (
    <SoloPage
      title="Not permitted"
      lead="Your role does not include this page. Ask an admin for one that does."
    />
  );
}
