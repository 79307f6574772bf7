import Link from "next/link";
import type { ReactNode } from "react";
import type { Exception } from "@/lib/console/records/exception";
import { groundsPath } from "../paths";
import { Ago } from "../ui/ago";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Note, Person } from "../ui/person";
import { StatusBadge } from "./exception-marks";

interface StepProps {
  name: string;
  by: string | null;
  at: string | null;
  note?: string | null;
}

function Step({ name, by, at, note }: StepProps): ReactNode {
  if (!at) return null;
  return (
    <Fact name={name}>
      <div className="flex flex-col gap-1.5">
        <p className="text-muted">
          By <Person name={by} />, <Ago iso={at} />
        </p>
        {note && <Note>{note}</Note>}
      </div>
    </Fact>
  );
}

export function ExceptionFacts({ exception }: { exception: Exception }): ReactNode {
  const { status, cause_severity, review_id, analysis_id } = exception;
  return (
    <Facts>
      <Fact name="Status">
        <StatusBadge status={status} />
      </Fact>
      <Fact name="Cause">
        {cause_severity && <SeverityBadge severity={cause_severity} />}{" "}
        <Link href={groundsPath(exception)} prefetch={false} className="link">
          The {review_id ? "task" : "request"} of <Code limit={60}>{analysis_id}</Code>
        </Link>
      </Fact>
      <Step name="Proposed" by={exception.proposed_by} at={exception.created_at} note={exception.reason} />
      <Step
        name={status === "declined" ? "Declined" : "Approved"}
        by={exception.decided_by}
        at={exception.decided_at}
        note={exception.decision_note}
      />
      <Step name="Revoked" by={exception.revoked_by} at={exception.revoked_at} />
    </Facts>
  );
}
