import Link from "next/link";
import type { ReactNode } from "react";
import type { Review } from "@/lib/console/records/review";
import { visible } from "@/lib/text/visible";
import { EventSentence } from "../events/event-sentence";
import { shortenMiddle } from "../format";
import { reviewPath } from "../paths";
import { Badge, SeverityBadge } from "../ui/badge";
import { ListTable } from "../ui/list-table";
import { Time } from "../ui/time";
import { VERDICT_LOOKS } from "../ui/verdicts";

const Words = ({ children }: { children: string }): ReactNode => (
  <bdi>{shortenMiddle(visible(children), 240)}</bdi>
);

function Verdict({ review: { verdict, note, decided_by, decided_at } }: { review: Review }): ReactNode {
  const { label, tone } = verdict
    ? VERDICT_LOOKS[verdict]
    : ({ label: "Awaiting a verdict", tone: "high" } as const);
  return (
    <>
      <Badge tone={tone}>{label}</Badge>
      {verdict && note && (
        <p className="mt-1 wrap-anywhere">
          <Words>{note}</Words>
        </p>
      )}
      {decided_at && (
        <p className="mt-1 text-xs wrap-anywhere text-muted">
          <Words>{decided_by ?? ""}</Words> · <Time iso={decided_at} />
        </p>
      )}
    </>
  );
}

export function VerdictTable({ reviews, home }: { reviews: Review[]; home?: string | null }): ReactNode {
  return (
    <ListTable
      label="Verdicts"
      rows={reviews}
      columns={[
        {
          header: "Severity",
          className: "w-24",
          cell: ({ severity }) => <SeverityBadge severity={severity} />,
        },
        {
          header: "Cause",
          cell: (review) => (
            <>
              <Link
                href={reviewPath(review.id)}
                prefetch={false}
                className="wrap-anywhere after:absolute after:inset-0"
              >
                {review.cause ? (
                  <EventSentence event={review.cause} home={home} />
                ) : (
                  <Words>{`Quarantined by hand: ${review.reason}`}</Words>
                )}
              </Link>
              <div className="mt-0.5 text-xs text-muted">
                <Time iso={review.created_at} />
              </div>
              <div className="mt-2 md:hidden">
                <Verdict review={review} />
              </div>
            </>
          ),
        },
        {
          header: "Verdict",
          className: "w-2/5 max-md:hidden",
          cell: (review) => <Verdict review={review} />,
        },
      ]}
    />
  );
}
