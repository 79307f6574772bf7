import Link from "next/link";
import type { ReactNode } from "react";
import type { Review } from "@/lib/reviews/review";
import type { Run } from "@/lib/runs/run";
import { AnalysisLink } from "../events/analysis-link";
import { Command, EventFacts } from "../events/event-facts";
import { EventSentence } from "../events/event-sentence";
import { runPath } from "../paths";
import { LabelsFact } from "../runs/labels";
import { outcomeOf } from "../runs/outcome";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Time } from "../ui/time";

/** A task: the evidence on one side, and on the other `children`, its verdict or the form for one. */
export function ReviewCard({
  review,
  run,
  children,
}: {
  review: Review;
  run: Run;
  children: ReactNode;
}): ReactNode {
  return (
    <article className="grid grid-cols-1 overflow-hidden rounded-lg border bg-surface lg:grid-cols-[minmax(0,1fr)_24rem]">
      <div className="flex flex-col gap-3 p-4">
        <div className="flex items-center gap-2 text-xs text-muted">
          <SeverityBadge severity={review.severity} />
          <Time iso={review.created_at} />
        </div>
        <h2 className="text-base leading-relaxed font-medium">
          {review.cause ? <EventSentence event={review.cause} home={run.home} /> : "Quarantined by hand."}
        </h2>
        <Facts>
          <Fact name="Analysis">
            <AnalysisLink id={review.analysis_id} />
          </Fact>
          <Fact name="Job">
            <Command argv={run.command} />
          </Fact>
          {review.cause && <EventFacts event={review.cause} />}
          <Fact name="Run">
            <Link href={runPath(run.id)} prefetch={false} className="link">
              {outcomeOf(run).label}
            </Link>{" "}
            on <Code>{run.host}</Code>
          </Fact>
          <LabelsFact labels={run.labels} />
        </Facts>
      </div>
      <div className="bg-canvas/50 p-4 max-lg:border-t lg:border-l">{children}</div>
    </article>
  );
}
