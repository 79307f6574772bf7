import { clsx } from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import type { CheckedRun } from "@/lib/console/runs/health";
import { hasOnlyImportTimes, isImported } from "@/lib/events/imported";
import { AnalysisName } from "../events/analysis-name";
import { formatCommand, formatCount, formatDuration } from "../format";
import { runPath } from "../paths";
import { Code } from "../ui/code";
import { ListTable } from "../ui/list-table";
import { Time } from "../ui/time";
import { TEXT_TONES } from "../ui/tone";
import { Findings } from "./findings";
import { outcomeOf } from "./outcome";

export function RunTable({ runs, showAnalysis }: { runs: CheckedRun[]; showAnalysis: boolean }): ReactNode {
  return (
    <ListTable
      label="Runs"
      rows={runs}
      columns={[
        {
          header: "Outcome",
          className: "w-36 sm:w-48",
          cell: (run) => {
            const { label, tone } = outcomeOf(run);
            return (
              <>
                <Link
                  href={runPath(run.id)}
                  prefetch={false}
                  className={clsx(
                    "font-medium after:absolute after:inset-0",
                    tone !== "info" && TEXT_TONES[tone],
                  )}
                >
                  {label}
                </Link>
                <div className="text-xs text-muted">
                  <Time iso={run.started_at} />
                </div>
              </>
            );
          },
        },
        {
          header: "Job",
          cell: (run) => (
            <>
              <div className="truncate [&_code]:whitespace-pre">
                <Code limit={160}>{formatCommand(run.command)}</Code>
              </div>
              <div className="truncate text-xs text-muted [&_a]:relative [&_code]:whitespace-pre">
                {showAnalysis && (
                  <>
                    <AnalysisName id={run.analysis_id} limit={48} /> on{" "}
                  </>
                )}
                <Code limit={40}>{run.host}</Code>
              </div>
              <div className="mt-1 md:hidden">
                <Findings run={run} />
              </div>
            </>
          ),
        },
        { header: "Findings", className: "w-64 max-md:hidden", cell: (run) => <Findings run={run} /> },
        {
          header: "Isolation",
          className: "w-28 text-muted max-lg:hidden",
          cell: (run) => run.isolation && !isImported(run) && <Code limit={10}>{run.isolation}</Code>,
        },
        {
          header: "Lasted",
          className: "w-28 text-right text-muted tabular-nums max-lg:hidden",
          cell: (run) =>
            run.finished_at &&
            !hasOnlyImportTimes(run) &&
            formatDuration(Date.parse(run.finished_at) - Date.parse(run.started_at)),
        },
        {
          header: "Events",
          className: "w-24 text-right text-muted tabular-nums max-lg:hidden",
          cell: (run) => formatCount(run.event_count),
        },
      ]}
    />
  );
}
