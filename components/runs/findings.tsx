import type { ReactNode } from "react";
import type { CheckedRun } from "@/lib/console/runs/health";
import { isImported, sourceNameOf } from "@/lib/events/imported";
import { Badge } from "../ui/badge";
import { findingsOf } from "./outcome";

export function Findings({ run }: { run: CheckedRun }): ReactNode {
  return (
    <span className="inline-flex flex-wrap gap-1 align-top">
      {findingsOf(run).map(({ label, tone }) => (
        <Badge key={label} tone={tone}>
          {label}
        </Badge>
      ))}
      {isImported(run) && <Badge>From {sourceNameOf(run)}</Badge>}
      {run.mode === "dry-run" && <Badge>Dry run</Badge>}
    </span>
  );
}
