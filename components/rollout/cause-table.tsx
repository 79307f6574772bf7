import type { ReactNode } from "react";
import type { RolloutCause } from "@/lib/console/reviews/rollout/report";
import { counted } from "@/lib/text/counted";
import { formatCount } from "../format";
import { CauseLine } from "../replay/cause-line";
import { RunLinks } from "../replay/run-links";
import { Code } from "../ui/code";
import { ListTable } from "../ui/list-table";
import { Time } from "../ui/time";

const FIGURE = "w-24 text-right tabular-nums max-lg:hidden";
const MOMENT = "w-36 text-muted max-lg:hidden";

export function CauseTable({ causes }: { causes: RolloutCause[] }): ReactNode {
  return (
    <ListTable
      label="Causes"
      rows={causes.map((cause) => ({ ...cause, id: cause.key }))}
      columns={[
        {
          header: "Cause",
          cell: (cause) => (
            <div className="flex flex-col gap-1">
              <CauseLine cause={cause}>
                {cause.rule && (
                  <span className="text-xs text-muted">
                    by <Code limit={60}>{cause.rule}</Code>
                  </span>
                )}
              </CauseLine>
              <p className="text-xs text-muted lg:hidden">
                {counted(cause.analyses, "analysis", "analyses")} on {counted(cause.hosts, "host")}, from{" "}
                <Time iso={cause.first_seen} /> to <Time iso={cause.last_seen} />
              </p>
              <RunLinks examples={cause.examples} total={cause.runs} />
            </div>
          ),
        },
        {
          header: "Runs",
          className: "w-18 text-right font-medium tabular-nums",
          cell: ({ runs }) => formatCount(runs),
        },
        { header: "Analyses", className: FIGURE, cell: ({ analyses }) => formatCount(analyses) },
        { header: "Hosts", className: FIGURE, cell: ({ hosts }) => formatCount(hosts) },
        { header: "First seen", className: MOMENT, cell: ({ first_seen }) => <Time iso={first_seen} /> },
        { header: "Last seen", className: MOMENT, cell: ({ last_seen }) => <Time iso={last_seen} /> },
      ]}
    />
  );
}
