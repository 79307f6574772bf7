import type { ReactNode } from "react";
import type { Summary } from "@/lib/audit/summarise";
import type { SummaryQuery } from "@/lib/events/filters";
import { formatCount } from "../format";
import { eventsPath, reviewsPath } from "../paths";
import { type Figure, Figures } from "../ui/figures";
import type { Tone } from "../ui/tone";

function figure(label: string, count: number, href: string, tone?: Tone): Figure {
  return { label, value: formatCount(count), href, tone: count > 0 ? tone : undefined };
}

/** Each figure links to what it counts. `scope` is the filters that the summary was taken under. */
export function SummaryFigures({ summary, scope }: { summary: Summary; scope: SummaryQuery }): ReactNode {
  const { critical, high, medium } = summary.by_severity;
  return (
    <Figures
      figures={[
        figure("Attempts", summary.total, eventsPath(scope)),
        figure("Blocked", summary.blocked_count, eventsPath({ ...scope, blocked: "true" })),
        figure(
          "Quarantined",
          summary.quarantined_analyses,
          reviewsPath({ analysis_id: scope.analysis_id }),
          "critical",
        ),
        figure("Critical", critical, eventsPath({ ...scope, severity: "critical" }), "critical"),
        figure("High", high, eventsPath({ ...scope, severity: "high" }), "high"),
        figure("Medium", medium, eventsPath({ ...scope, severity: "medium" }), "medium"),
      ]}
    />
  );
}
