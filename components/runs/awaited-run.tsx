import { Hourglass } from "lucide-react";
import type { ReactNode } from "react";
import { AutoRefresh } from "../ui/auto-refresh";
import { Code } from "../ui/code";
import { EmptyState } from "../ui/empty-state";

/** The collector prints a run's link even when the run is still in its spool. */
export function AwaitedRun(): ReactNode {
  return (
    <EmptyState icon={Hourglass} title="This run has not arrived yet">
      <p>
        It appears here as soon as it does. If the console was out of reach when the job ran, its events are
        waiting on that machine: run <Code>sandbox-audit flush</Code> there.
      </p>
      <AutoRefresh />
    </EmptyState>
  );
}
