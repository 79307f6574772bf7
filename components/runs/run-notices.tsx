import type { ReactNode } from "react";
import type { Review } from "@/lib/console/records/review";
import type { RunOverview } from "@/lib/console/runs/overview";
import { isImported } from "@/lib/events/imported";
import { isAtLeast } from "@/lib/events/types";
import { visible } from "@/lib/text/visible";
import { EventSentence } from "../events/event-sentence";
import { formatCount } from "../format";
import { ImportNotice } from "../imports/import-notice";
import { analysisPath, reviewPath } from "../paths";
import { ButtonLink } from "../ui/button";
import { Code } from "../ui/code";
import { Notice } from "../ui/notice";
import { Time } from "../ui/time";
import { VERDICT_LOOKS } from "../ui/verdicts";

/** Everything that keeps a run from being clean, so that a blind or lossy run never looks it. */
export function RunNotices({
  run,
  cause,
  degradations,
  review,
}: RunOverview & { review?: Review }): ReactNode {
  const wouldStop = cause && run.mode === "dry-run" && isAtLeast(cause.severity, run.quarantine_at);
  const imported = isImported(run);
  const ifEnforced = imported
    ? "This was a dry run. A real import would have opened a review task."
    : "An enforcing run would have been stopped here.";
  const toAnalysis = <ButtonLink href={analysisPath(run.analysis_id)}>Open the analysis</ButtonLink>;
  return (
    <>
      {cause && (
        <Notice
          tone={cause.severity}
          title={<EventSentence event={cause} home={run.home} />}
          action={
            review && (
              <ButtonLink href={reviewPath(review.id)} prefetch={false}>
                Open the review
              </ButtonLink>
            )
          }
        >
          {review ? stateOf(review) : wouldStop && ifEnforced}
        </Notice>
      )}
      {imported && <ImportNotice run={run} />}
      {!cause && run.outcome === "refused" && (
        <Notice tone="high" title="The job was never started." action={toAnalysis} />
      )}
      {!cause && run.outcome === "stopped" && (
        <Notice
          tone="high"
          title="The job was stopped, with no violation of its own on record."
          action={toAnalysis}
        />
      )}
      {degradations.length > 0 && (
        <Notice tone="medium" title="This run had less protection than was asked for">
          <ul className="flex flex-col gap-1">
            {degradations.map(({ id, message }, index) => (
              <li key={index}>
                {message ? <bdi>{visible(message.replace(/(?<![.!?])$/, "."))}</bdi> : <Code>{id}</Code>}
              </li>
            ))}
          </ul>
        </Notice>
      )}
      {run.health.sampled && !degradations.some(({ id }) => id === "sampled") && (
        <Notice tone="medium" title="This run was sampled, so brief attempts may be missing" />
      )}
      {run.missing_events + run.rejected_events > 0 && (
        <Notice tone="medium" title="The record of this run is incomplete">
          Events not yet arrived: {formatCount(run.missing_events)}. Refused as invalid:{" "}
          {formatCount(run.rejected_events)}.
        </Notice>
      )}
      {run.incomplete_reason === "cut_short" && (
        <Notice tone="medium" title="The collector died, so this run was cut short">
          It was killed, or its machine went down. How the job ended is unknown, and its last attempts may be
          missing.
        </Notice>
      )}
      {run.health.silent && imported && (
        <Notice tone="medium" title="The import was cut off">
          Import the same file again to add the rest. Nothing is stored twice.
        </Notice>
      )}
      {run.health.silent && !imported && (
        <Notice tone="medium" title="The collector has stopped reporting, so this run is incomplete">
          It was last heard at <Time iso={run.last_heard_at} />. What the job did since is not here: run{" "}
          <Code>sandbox-audit flush</Code> on its host.
        </Notice>
      )}
    </>
  );
}

function stateOf({ verdict }: Review): string {
  return verdict
    ? `${VERDICT_LOOKS[verdict].label}.`
    : "The analysis is quarantined until a reviewer decides.";
}
