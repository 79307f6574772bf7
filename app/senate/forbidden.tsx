import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { DeadEnd } from "@/components/shell/dead-end";

export default function Forbidden(): ReactNode {
  return (
    <DeadEnd
      icon={Lock}
      title="Not permitted"
      lead="Your role does not include this page. Ask an admin for one that does."
    />
  );
}
