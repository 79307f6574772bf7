import type { ReactNode } from "react";
import type { Cause } from "@/lib/console/policies/replay/report";
import { KIND_LABELS } from "../events/kind-labels";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";

export const LINE = "flex flex-wrap items-baseline gap-x-2 gap-y-1";

export function CauseLine({ cause, children }: { cause: Cause; children?: ReactNode }): ReactNode {
  return (
    <div className={LINE}>
      {cause.severity !== "info" && <SeverityBadge severity={cause.severity} />}
      <span className="text-muted">{KIND_LABELS[cause.kind]}</span>
      <Code limit={80}>{cause.target}</Code>
      {children}
    </div>
  );
}
