import { Play, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { Code } from "../ui/code";
import { EmptyState } from "../ui/empty-state";

export function NoRuns({ of, filtered }: { of: "runs" | "analyses"; filtered: boolean }): ReactNode {
  return filtered ? (
    <EmptyState icon={SearchX} title={`No ${of} match`}>
      <p>Change or clear the filters to see more.</p>
    </EmptyState>
  ) : (
    <EmptyState icon={Play} title={`No ${of} yet`}>
      <p>
        Audit a job with <Code>sandbox-audit run -- COMMAND</Code>, and it appears here.
      </p>
    </EmptyState>
  );
}
