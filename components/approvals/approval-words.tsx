import type { ReactNode } from "react";
import type { Approval } from "@/lib/console/records/approval";
import { DECISION_WORDS, verbFor } from "@/lib/policy/approval";
import { formatDuration } from "../format";
import { Ago } from "../ui/ago";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Person } from "../ui/person";

const BADGES = {
  pending: { tone: "medium", label: "Waiting" },
  allowed: { tone: "good", label: "Allowed" },
  denied: { tone: "critical", label: "Denied" },
  expired: { tone: "info", label: "Timed out" },
  withdrawn: { tone: "info", label: "Withdrawn" },
} as const;

/** The target is never shortened, since it is what a reviewer allows. */
export function Wish({ approval }: { approval: Approval }): ReactNode {
  const { program, kind, op, target, targets, address, status } = approval;
  return (
    <>
      {program ? <Code limit={60}>{program.slice(program.lastIndexOf("/") + 1)}</Code> : "The job"}{" "}
      {status === "pending" ? "wants" : "wanted"} to {verbFor(kind, op)} <Code>{target}</Code>
      {address && !target.includes(address) && (
        <>
          {" "}
          at <Code>{address}</Code>
        </>
      )}
      {targets.length > 1 && ` and ${targets.length - 1} more`}
    </>
  );
}

function describeTimeLeft(expiresAt: string): string {
  return formatDuration(Math.max(1, Math.round((Date.parse(expiresAt) - Date.now()) / 1000)) * 1000);
}

export function Outcome({ approval }: { approval: Approval }): ReactNode {
  const { status, decision, decided_by, decided_at, created_at, expires_at } = approval;
  const unanswered = {
    pending: `Denied in ${describeTimeLeft(expires_at)} unless someone answers`,
    expired: "Nobody answered in time, so it was denied",
  };
  return (
    <p className="flex flex-wrap items-center gap-x-2 gap-y-1 text-xs text-muted">
      <Badge tone={BADGES[status].tone}>{BADGES[status].label}</Badge>
      <span className="min-w-0">
        {decision ? (
          <>
            <Person name={decided_by} /> {DECISION_WORDS[decision]}
          </>
        ) : status === "pending" || status === "expired" ? (
          unanswered[status]
        ) : (
          "The job stopped waiting"
        )}
        {status !== "pending" && (
          <>
            , <Ago iso={decided_at ?? created_at} />
          </>
        )}
        .
      </span>
    </p>
  );
}
