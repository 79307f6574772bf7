import { clsx } from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Day } from "@/lib/console/operations/activity";
import { RUN_OUTCOMES, type RunOutcome } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";
import { formatCount } from "../format";
import { RUNS_PATH, withQuery } from "../paths";
import { Panel } from "../ui/panel";
import { OUTCOMES } from "./outcome";

const FILLS: Record<RunOutcome, string> = {
  completed: "bg-good/60",
  stopped: "bg-chart-critical",
  timed_out: "bg-chart-medium",
  refused: "bg-chart-low",
  failed: "bg-chart-high",
};

const dateOf = (day: Day | undefined): string => day?.since.slice(0, "YYYY-MM-DD".length) ?? "";

function describe(day: Day): string {
  const parts = RUN_OUTCOMES.filter((outcome) => day.by_outcome[outcome] > 0).map(
    (outcome) => `${formatCount(day.by_outcome[outcome])} ${OUTCOMES[outcome].label.toLowerCase()}`,
  );
  return [`${dateOf(day)}: ${counted(day.total, "run")}`, ...parts].join(", ");
}

/** A stacked bar for each day. The grey rest of a bar is its runs with no outcome. */
export function RunsByDay({ days }: { days: Day[] }): ReactNode {
  const most = Math.max(1, ...days.map(({ total }) => total));
  return (
    <Panel className="flex flex-col gap-2 p-3">
      <div className="flex h-32 gap-px">
        {days.map((day) => (
          <Link
            key={day.since}
            href={withQuery(RUNS_PATH, { since: day.since, until: day.until })}
            prefetch={false}
            title={describe(day)}
            aria-label={describe(day)}
            className="flex min-w-0 flex-1 items-end justify-center border-b hover:bg-sunken"
          >
            <span
              className="flex w-4/5 flex-col-reverse bg-line"
              style={{ minHeight: `${(100 * day.total) / most}%` }}
            >
              {RUN_OUTCOMES.filter((outcome) => day.by_outcome[outcome] > 0).map((outcome) => (
                <span
                  key={outcome}
                  className={clsx("min-h-0.5", FILLS[outcome])}
                  style={{ height: `${(8 * day.by_outcome[outcome]) / most}rem` }}
                />
              ))}
            </span>
          </Link>
        ))}
      </div>
      <p className="flex justify-between text-xs text-muted">
        <span>{dateOf(days[0])}</span>
        <span>{dateOf(days.at(-1))} (UTC)</span>
      </p>
      <ul className="flex flex-wrap gap-x-4 gap-y-1">
        {RUN_OUTCOMES.map((status) => (
          <li key={status}>
            <Link
              href={withQuery(RUNS_PATH, { since: days[0]?.since, status })}
              prefetch={false}
              className="flex items-center gap-1.5 hover:underline"
            >
              <span aria-hidden className={clsx("size-2.5 rounded-sm", FILLS[status])} />
              {OUTCOMES[status].label}{" "}
              <span className="font-semibold tabular-nums">
                {formatCount(days.reduce((sum, day) => sum + day.by_outcome[status], 0))}
              </span>
            </Link>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
