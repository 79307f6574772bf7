import type { ReactNode } from "react";
import type { Overview } from "@/lib/console/events/overview";
import { eventsPath, type Query, reviewsPath } from "../paths";
import { type Figure, Figures } from "../ui/figures";
import type { Tone } from "../ui/tone";
import { formatBound } from "./counts";

/** Each figure links to what it counts. `query` is the page's own. */
export function SummaryFigures({ overview, query }: { overview: Overview; query: Query }): ReactNode {
  const { total, blocked_count, by_severity, quarantined_analyses, exact } = overview;
  const figure = (label: string, count: number, narrowing?: Query, tone?: Tone): Figure => ({
    label,
    value: formatBound(count, exact),
    href: narrowing && (count > 0 || !exact) ? eventsPath({ ...query, ...narrowing }) : undefined,
    tone: count > 0 ? tone : undefined,
  });
  return (
    <Figures
      figures={[
        figure("Attempts", total),
        figure("Blocked", blocked_count, { blocked: "true" }),
        {
          label: "Quarantined",
          value: formatBound(quarantined_analyses, true),
          href: reviewsPath({ analysis_id: query.analysis_id }),
          tone: quarantined_analyses > 0 ? "critical" : undefined,
        },
        figure("Critical", by_severity.critical, { severity: "critical" }, "critical"),
        figure("High", by_severity.high, { severity: "high" }, "high"),
        figure("Medium", by_severity.medium, { severity: "medium" }, "medium"),
      ]}
    />
  );
}
