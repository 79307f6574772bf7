import { clsx } from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import type { Lane, RunTimeline } from "@/lib/console/runs/timeline";
import { formatCount } from "../format";
import { eventsPath, type Query } from "../paths";
import { Panel } from "../ui/panel";
import { formatOffset } from "./frame";

const LANES: { lane: Lane; label: string; filter: Query }[] = [
  { lane: "violations", label: "Violations", filter: { severity: "medium,high,critical" } },
  { lane: "processes", label: "Processes", filter: { kind: "process_spawn,process_exec" } },
  { lane: "network", label: "Network", filter: { kind: "net_connect,net_listen,dns_query" } },
  { lane: "writes", label: "Writes", filter: { kind: "fs_write" } },
  { lane: "reads", label: "Reads", filter: { kind: "fs_read" } },
];

/** Each bar leads to its events. The keyboard gets one link a lane instead of hundreds. */
export function ActivityLanes({ run, timeline }: { run: Run; timeline: RunTimeline }): ReactNode {
  const { start, sliceMs, slices, activity } = timeline;
  const iso = (slice: number): string => new Date(start + slice * sliceMs).toISOString();
  const offset = (slice: number): string =>
    formatOffset(start + slice * sliceMs - Date.parse(run.started_at));
  return (
    <Panel className="grid grid-cols-[auto_auto_minmax(0,1fr)] items-end gap-x-3 gap-y-2 p-4">
      {LANES.map(({ lane, label, filter }) => {
        const bars = activity.filter((bar) => bar.lane === lane);
        const highest = Math.max(...bars.map(({ count }) => count));
        const query = { analysis_id: run.analysis_id, run_id: run.id, ...filter };
        return (
          <div key={lane} className="contents">
            <Link href={eventsPath(query)} prefetch={false} className="hover:underline">
              {label}
            </Link>
            <span className="text-right text-muted tabular-nums">
              {formatCount(bars.reduce((total, { count }) => total + count, 0))}
            </span>
            <div aria-hidden className="relative h-7 border-b">
              {bars.map(({ slice, count }) => (
                <a
                  key={slice}
                  href={eventsPath({ ...query, since: iso(slice), until: iso(slice + 1) })}
                  tabIndex={-1}
                  title={`${formatCount(count)} at ${offset(slice)}`}
                  style={{ left: `${(slice / slices) * 100}%`, width: `${100 / slices}%` }}
                  className="absolute inset-y-0 flex items-end pr-px hover:bg-sunken"
                >
                  <span
                    style={{ height: `${(count / highest) * 100}%` }}
                    className={clsx(
                      "min-h-1 w-full rounded-t-xs",
                      lane === "violations" ? "bg-critical" : "bg-accent/70",
                    )}
                  />
                </a>
              ))}
            </div>
          </div>
        );
      })}
      <div className="col-start-3 flex justify-between text-xs text-muted tabular-nums">
        <span>{offset(0)}</span>
        <span className="max-sm:hidden">{offset(slices / 2)}</span>
        <span>{offset(slices)}</span>
      </div>
    </Panel>
  );
}
