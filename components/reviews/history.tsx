import Link from "next/link";
import type { ReactNode } from "react";
import type { HistoryEntry } from "@/lib/console/reviews/history";
import { counted } from "@/lib/text/counted";
import { AllowanceText } from "../exceptions/allowance-text";
import { shortenMiddle } from "../format";
import { exceptionPath, runPath } from "../paths";
import { Code } from "../ui/code";
import { Panel, Section } from "../ui/panel";
import { Note, Person } from "../ui/person";
import { Time } from "../ui/time";

const DEEDS: Record<string, string> = {
  "review.opened": "opened the task with a violation in run",
  "review.joined": "added a violation in run",
  "review.escalated": "reported a worse violation in run",
  "review.extended": "reported another violation in run",
  "review.late_violation": "reported a violation after the verdict, in run",
  "review.quarantined": "quarantined the analysis",
  "review.claimed": "claimed the task",
  "review.assigned": "assigned the task to",
  "review.unassigned": "unassigned",
  "review.commented": "commented",
  "review.reopened": "reopened the task",
  "exception.proposed": "proposed an exception to",
  "exception.approved": "approved the exception to",
  "exception.declined": "declined the exception to",
  "exception.revoked": "revoked the exception to",
  benign: "released the analysis as benign",
  false_positive: "released the analysis as a false positive",
  confirmed: "confirmed the violation and rejected the analysis",
};

function Entry({ entry }: { entry: HistoryEntry }): ReactNode {
  const { actor, action, verdict, assignee, exception, run_id, together = 1, note } = entry;
  return (
    <li className="flex flex-col gap-1.5 px-4 py-2.5 text-muted">
      <div className="flex flex-wrap items-baseline justify-between gap-x-4">
        <p className="min-w-0">
          <Person name={actor} /> {DEEDS[verdict ?? action] ?? action}
          {assignee && (
            <>
              {" "}
              <Person name={assignee} />
            </>
          )}
          {exception && (
            <>
              {" "}
              <Link href={exceptionPath(exception.id)} prefetch={false} className="link">
                <AllowanceText allowance={exception} />
              </Link>
            </>
          )}
          {run_id && (
            <>
              {" "}
              <Link href={runPath(run_id)} prefetch={false} className="link">
                <Code>{run_id.slice(0, 8)}</Code>
              </Link>
            </>
          )}
          {together > 1 && `, along with ${counted(together - 1, "other task")}`}
        </p>
        <span className="text-xs">
          <Time iso={entry.created_at} />
        </span>
      </div>
      {note && <Note>{note}</Note>}
    </li>
  );
}

export function History({ entries }: { entries: HistoryEntry[] }): ReactNode {
  return (
    <Section title="History">
      <Panel>
        <ol className="divide-y">
          {entries.map((entry) => (
            <Entry key={entry.id} entry={entry} />
          ))}
        </ol>
      </Panel>
    </Section>
  );
}

/** Beside the verdict's buttons, so that nobody decides without seeing that a colleague has spoken. */
export function LatestComment({ entries }: { entries: HistoryEntry[] }): ReactNode {
  const comment = entries.findLast(({ action }) => action === "review.commented");
  if (!comment?.note) return null;
  return (
    <div className="mt-3 flex flex-col gap-1.5 border-t pt-3">
      <p className="text-xs text-muted">
        Latest comment, by <Person name={comment.actor} />
      </p>
      <Note>{shortenMiddle(comment.note.replace(/\s+/g, " "), 200)}</Note>
    </div>
  );
}
