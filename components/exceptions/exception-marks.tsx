import { Fragment, type ReactNode } from "react";
import type { Exception, ExceptionState } from "@/lib/console/records/exception";
import { Badge, SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { Notice } from "../ui/notice";
import type { Tone } from "../ui/tone";

const STATUS_LOOKS: Record<ExceptionState, { label: string; tone: Tone }> = {
  proposed: { label: "Waiting", tone: "medium" },
  approved: { label: "Active", tone: "good" },
  declined: { label: "Declined", tone: "info" },
  revoked: { label: "Revoked", tone: "info" },
  expired: { label: "Expired", tone: "info" },
};

export function StatusBadge({ status }: { status: ExceptionState }): ReactNode {
  return <Badge tone={STATUS_LOOKS[status].tone}>{STATUS_LOOKS[status].label}</Badge>;
}

interface Caution {
  tone: Tone;
  label: string;
  detail: ReactNode;
}

/** What an admin should weigh. An exception that has ended needs no warning. */
function cautionsOf(exception: Exception): Caution[] {
  const { status, opens, narrowest, review_verdict, analysis_status } = exception;
  if (status !== "proposed" && status !== "approved") return [];
  const cautions: Caution[] = [];
  if (exception.review_id && (review_verdict === "confirmed" || review_verdict === null)) {
    cautions.push({
      tone: review_verdict ? "critical" : "medium",
      label: `Its task was since ${review_verdict ?? "reopened"}`,
      detail: "The release that it rested on is withdrawn. It holds until an admin revokes it.",
    });
  } else if (analysis_status === "rejected") {
    cautions.push({
      tone: "critical",
      label: "Its analysis is rejected",
      detail: "Another task of the analysis that it came from was confirmed as a real violation.",
    });
  }
  if (opens.length > 0) {
    const worst = opens.some(({ severity }) => severity === "critical") ? "critical" : "high";
    cautions.push({
      tone: worst,
      label: `Opens something rated ${worst}`,
      detail: (
        <span className="grid grid-cols-[auto_minmax(0,1fr)] items-baseline justify-items-start gap-x-2 gap-y-1">
          {opens.map(({ target, severity, effect }) => (
            <Fragment key={target}>
              <SeverityBadge severity={severity} /> <Code>{target}</Code>
              {effect && <span className="col-start-2">It lets the job {effect}.</span>}
            </Fragment>
          ))}
        </span>
      ),
    });
  }
  if (narrowest !== null) {
    cautions.push({
      tone: "medium",
      label: "Broader than the job needed",
      detail: (
        <>
          It was stopped at <Code>{narrowest}</Code>.
        </>
      ),
    });
  }
  return cautions;
}

export function CautionBadges({ exception }: { exception: Exception }): ReactNode {
  return cautionsOf(exception).map(({ tone, label }) => (
    <Badge key={label} tone={tone}>
      {label}
    </Badge>
  ));
}

export function CautionNotices({ exception }: { exception: Exception }): ReactNode {
  return cautionsOf(exception).map(({ tone, label, detail }) => (
    <Notice key={label} tone={tone} title={label}>
      {detail}
    </Notice>
  ));
}
