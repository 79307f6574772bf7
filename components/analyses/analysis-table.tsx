import { clsx } from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Analysis } from "@/lib/console/records/analysis";
import type { CheckedRun } from "@/lib/console/runs/health";
import { StatusBadge } from "../events/analysis-name";
import { formatCommand } from "../format";
import { analysisPath } from "../paths";
import { Findings } from "../runs/findings";
import { findingsOf, outcomeOf } from "../runs/outcome";
import { Code } from "../ui/code";
import { ListTable } from "../ui/list-table";
import { Time } from "../ui/time";
import { TEXT_TONES } from "../ui/tone";

/** Oldest first. A clean run is short and any other tall, so colour is not the only sign. */
function RunStrip({ runs }: { runs: CheckedRun[] }): ReactNode {
  const clean = runs.filter(({ health }) => health.clean).length;
  return (
    <span
      role="img"
      aria-label={`${clean} of the last ${runs.length} clean`}
      className="flex h-5 items-end gap-0.5"
    >
      {runs.toReversed().map((run) => {
        const { tone } = findingsOf(run)[0] ?? outcomeOf(run);
        return (
          <span
            key={run.id}
            className={clsx("w-2 rounded-xs bg-current", run.health.clean ? "h-2" : "h-5", TEXT_TONES[tone])}
          />
        );
      })}
    </span>
  );
}

/** `recentRuns` is newest first. */
export function AnalysisTable({
  analyses,
  recentRuns,
}: {
  analyses: Analysis[];
  recentRuns: CheckedRun[];
}): ReactNode {
  const rows = analyses.map((analysis) => {
    const runs = recentRuns.filter((run) => run.analysis_id === analysis.id);
    return { ...analysis, runs, last: runs[0] };
  });
  return (
    <ListTable
      label="Analyses"
      rows={rows}
      columns={[
        {
          header: "Analysis",
          cell: ({ id, last }) => (
            <>
              <Link
                href={analysisPath(id)}
                prefetch={false}
                className="font-medium text-accent after:absolute after:inset-0"
              >
                <Code limit={80}>{id}</Code>
              </Link>
              <div className="truncate text-xs text-muted [&_code]:whitespace-pre">
                {last && <Code limit={160}>{formatCommand(last.command)}</Code>}
              </div>
              <div className="mt-1 md:hidden">{last && <Findings run={last} />}</div>
            </>
          ),
        },
        { header: "Status", className: "w-30", cell: ({ status }) => <StatusBadge status={status} /> },
        {
          header: "Last run",
          className: "w-40 max-md:hidden",
          cell: ({ last }) =>
            last && (
              <>
                {outcomeOf(last).label}
                <div className="text-xs text-muted">
                  <Time iso={last.started_at} />
                </div>
              </>
            ),
        },
        {
          header: "Its findings",
          className: "w-56 max-md:hidden",
          cell: ({ last }) => last && <Findings run={last} />,
        },
        {
          header: "Recent runs",
          className: "w-28 max-lg:hidden",
          cell: ({ runs }) => <RunStrip runs={runs} />,
        },
      ]}
    />
  );
}
