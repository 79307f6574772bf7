import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { DeadEnd } from "@/components/shell/dead-end";
import { NOT_FOUND } from "@/components/shell/dead-ends";

export default function NotFound(): ReactNode {
  return <DeadEnd icon={SearchX} {...NOT_FOUND} />;
}
