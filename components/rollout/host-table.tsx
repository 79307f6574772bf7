import Link from "next/link";
import type { ReactNode } from "react";
import type { RolloutHost } from "@/lib/console/reviews/rollout/report";
import { counted } from "@/lib/text/counted";
import { formatCount } from "../format";
import { type Query, ROLLOUT_PATH, withQuery } from "../paths";
import { Code } from "../ui/code";
import { ListTable } from "../ui/list-table";
import { Time } from "../ui/time";
import { TEXT_TONES, type Tone } from "../ui/tone";

const FIGURE = "w-24 text-right tabular-nums max-sm:hidden";

function readinessOf({ would_quarantine, clean, clean_with_denials }: RolloutHost): [Tone, string] {
  if (would_quarantine > 0) return ["high", `Would quarantine ${counted(would_quarantine, "run")}`];
  if (clean_with_denials > 0)
    return ["medium", `Would block attempts in ${counted(clean_with_denials, "run")}`];
  return clean > 0 ? ["good", "Ready to enforce"] : ["info", "No run has finished"];
}

export function HostTable({ hosts, query }: { hosts: RolloutHost[]; query: Query }): ReactNode {
  return (
    <ListTable
      label="Hosts"
      rows={hosts.map((host) => ({ ...host, id: host.host }))}
      columns={[
        {
          header: "Host",
          cell: ({ host, clean, dry_runs }) => (
            <>
              <Link
                href={withQuery(ROLLOUT_PATH, { ...query, host })}
                prefetch={false}
                className="after:absolute after:inset-0"
              >
                {host ? <Code limit={60}>{host}</Code> : "No name"}
              </Link>
              <div className="text-xs text-muted sm:hidden">
                {formatCount(clean)} of {formatCount(dry_runs)} clean
              </div>
            </>
          ),
        },
        {
          header: "Under enforcement",
          cell: (host) => {
            const [tone, label] = readinessOf(host);
            return <span className={`font-medium ${TEXT_TONES[tone]}`}>{label}</span>;
          },
        },
        { header: "Dry runs", className: FIGURE, cell: ({ dry_runs }) => formatCount(dry_runs) },
        { header: "Clean", className: FIGURE, cell: ({ clean }) => formatCount(clean) },
        {
          header: "Last run",
          className: "w-36 text-muted max-lg:hidden",
          cell: ({ last_run_at }) => <Time iso={last_run_at} />,
        },
      ]}
    />
  );
}
