import type { ReactNode } from "react";
import type { Review } from "@/lib/reviews/review";
import { visible } from "@/lib/text/visible";
import { Badge } from "../ui/badge";
import { Button } from "../ui/button";
import { visibleLines } from "../ui/code";
import { Form, type FormAction } from "../ui/form";
import { Time } from "../ui/time";
import { VERDICT_LOOKS } from "./verdicts";

/** The verdict on a closed task. `reopen` is given only to those who may use it. */
export function Decision({ review, reopen }: { review: Review; reopen?: FormAction }): ReactNode {
  if (!review.verdict) return null;
  const { label, tone } = VERDICT_LOOKS[review.verdict];
  return (
    <div className="flex flex-col gap-2 wrap-anywhere">
      <div>
        <Badge tone={tone}>{label}</Badge>
      </div>
      {review.note && <p className="whitespace-pre-wrap">{visibleLines(review.note)}</p>}
      <p className="text-xs text-muted">
        <bdi>{visible(review.decided_by ?? "")}</bdi> ·{" "}
        {review.decided_at && <Time iso={review.decided_at} />}
      </p>
      {reopen && (
        <Form action={reopen}>
          <input type="hidden" name="id" value={review.id} />
          <Button
            type="submit"
            className="self-start"
            title="Quarantines the analysis until there is a new verdict"
          >
            Reopen
          </Button>
        </Form>
      )}
    </div>
  );
}
