import type { ReactNode } from "react";
import type { StoredEvent } from "@/lib/events/stored";
import type { Review } from "@/lib/reviews/review";
import type { RunDetail } from "@/lib/runs/get";
import { EventSentence } from "../events/event-sentence";
import { formatCount } from "../format";
import { reviewsPath } from "../paths";
import { VERDICT_LOOKS } from "../reviews/verdicts";
import { ButtonLink } from "../ui/button";
import { Notice } from "../ui/notice";

interface Props {
  run: RunDetail;
  /** The run's own worst attempt, when it was bad enough to quarantine. */
  cause?: StoredEvent;
  review?: Review;
  degradations: StoredEvent[];
}

/** Everything that keeps a run from being clean, so that a blind or lossy run never looks it. */
export function RunNotices({ run, cause, review, degradations }: Props): ReactNode {
  const { analysis_id } = run;
  const lost = run.missing_events + run.rejected_events;
  return (
    <>
      {cause && (
        <Notice
          tone={cause.severity}
          title={<EventSentence event={cause} home={run.home} />}
          action={
            review && (
              <ButtonLink href={reviewsPath({ analysis_id, status: review.status })}>
                Open the review
              </ButtonLink>
            )
          }
        >
          {review &&
            (review.verdict
              ? `${VERDICT_LOOKS[review.verdict].label}.`
              : "The analysis is quarantined until a reviewer decides.")}
          {run.mode === "dry-run" && "An enforcing run would have been stopped here."}
        </Notice>
      )}
      {run.outcome === "refused" && !cause && (
        <Notice
          tone="high"
          title="The job was never started."
          action={
            <ButtonLink href={reviewsPath({ analysis_id, status: "open,closed" })}>
              Reviews of this analysis
            </ButtonLink>
          }
        />
      )}
      {degradations.length > 0 && (
        <Notice tone="medium" title="This run had less protection than was asked for">
          <ul className="flex flex-col gap-1">
            {degradations.map((event) => (
              <li key={event.id}>
                <EventSentence event={event} home={run.home} />
              </li>
            ))}
          </ul>
        </Notice>
      )}
      {lost > 0 && (
        <Notice tone="medium" title="The record of this run is incomplete">
          Events not yet arrived: {formatCount(run.missing_events)}. Refused as invalid:{" "}
          {formatCount(run.rejected_events)}.
        </Notice>
      )}
    </>
  );
}
