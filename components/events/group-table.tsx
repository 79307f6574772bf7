"use client";

import { clsx } from "clsx";
import type { ReactNode } from "react";
import type { EventGroups } from "@/lib/console/events/group-events";
import type { Grouping } from "@/lib/events/types";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { Time } from "../ui/time";
import { formatBound } from "./counts";
import { useFilters } from "./filter-state";
import { KIND_LABELS } from "./kind-labels";
import { sameAs } from "./view";

const NUMBER = "text-right whitespace-nowrap tabular-nums";

export function GroupTable({ by, result }: { by: Grouping; result: EventGroups }): ReactNode {
  const { groups, group_count, exact } = result;
  const { change } = useFilters();
  return (
    <table aria-label={`Events by ${by}`} className="w-full text-left">
      <caption className="caption-bottom p-2 text-xs text-muted">
        {groups.length < group_count
          ? `The first ${groups.length} of ${formatBound(group_count, exact)} groups. Add a filter to see the others.`
          : "The worst first, then the commonest. Choose a group to see its events."}
      </caption>
      <thead className="sticky top-0 z-10 bg-surface text-xs text-muted shadow-[0_1px_var(--color-line)]">
        <tr className="*:py-2 *:pr-3 *:font-medium">
          <th className="pl-3">Worst</th>
          <th className="w-full capitalize">{by}</th>
          <th className="max-md:hidden">Kind</th>
          <th className={NUMBER}>Attempts</th>
          <th className={clsx(NUMBER, "max-sm:hidden")}>Blocked</th>
          <th className={clsx(NUMBER, "max-sm:hidden")}>Runs</th>
          <th className="pl-3 max-md:hidden">Last seen</th>
        </tr>
      </thead>
      <tbody>
        {groups.map(({ key, severity, kinds, count, blocked_count, runs, last_seen }) => (
          <tr
            key={key}
            className={clsx("relative border-b *:py-1.5 *:pr-3 *:align-top", key && "hover:bg-sunken")}
          >
            <td className="pl-3">
              <SeverityBadge severity={severity} />
            </td>
            <td>
              {key ? (
                <button
                  type="button"
                  onClick={() => change({ ...sameAs(by, key), group: null })}
                  className="text-left after:absolute after:inset-0"
                >
                  <Code limit={120}>{key}</Code>
                </button>
              ) : (
                <span className="text-muted">No {by}</span>
              )}
            </td>
            <td className="whitespace-nowrap text-muted max-md:hidden">
              {kinds.length > 2 ? `${kinds.length} kinds` : kinds.map((kind) => KIND_LABELS[kind]).join(", ")}
            </td>
            <td className={NUMBER}>{formatBound(count, exact)}</td>
            <td className={clsx(NUMBER, "max-sm:hidden", blocked_count === 0 && "text-muted")}>
              {formatBound(blocked_count, exact)}
            </td>
            <td className={clsx(NUMBER, "max-sm:hidden")}>{formatBound(runs, exact)}</td>
            <td className="pl-3 text-muted max-md:hidden">
              <Time iso={last_seen} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
