import { TriangleAlert } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { RerunCause, ReviewWithRerun } from "@/lib/console/reviews/rerun";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { EventSentence } from "../events/event-sentence";
import { AllowanceText } from "../exceptions/allowance-text";
import { ProposeButton } from "../exceptions/propose-button";
import { exceptionPath, reviewPath } from "../paths";
import { Code } from "../ui/code";
import { Notice } from "../ui/notice";

/** Above the verdict's buttons: what a release would come to. */
export function RerunOutlook({ task, imported }: { task: ReviewWithRerun; imported: boolean }): ReactNode {
  if (task.status !== "open" || !task.rerun) return null;
  if (imported && task.cause) {
    return (
      <p className="mb-3 border-b pb-3 text-xs text-muted">
        A verdict changes nothing in the source. New imports with such events would open another task.
      </p>
    );
  }
  const { stopped_again, causes, has_more } = task.rerun;
  if (!stopped_again) {
    const passes = has_more ? "Of the attempts judged again, none" : "Nothing in this task";
    return (
      <p className="mb-3 border-b pb-3 text-xs text-muted">
        {task.cause
          ? `${passes} would stop a rerun under today's policy.`
          : "Quarantined by hand: a release is enough, and there is no rule to make an exception to."}
      </p>
    );
  }
  const refusal = causes.find((cause) => cause.refusal)?.refusal;
  return (
    <p className="mb-3 flex gap-2 border-b pb-3 text-xs wrap-anywhere text-muted">
      <TriangleAlert aria-hidden className="size-4 shrink-0 text-medium" />
      <span>
        <strong className="font-medium text-medium">If released, a rerun would be stopped again.</strong>{" "}
        {refusal ? visible(refusal) : "An exception can be proposed then."}
      </span>
    </p>
  );
}

interface CauseProps {
  task: ReviewWithRerun;
  cause: RerunCause;
  namesTask: boolean;
  canPropose: boolean;
  hasKey: boolean;
}

function Cause({ task, cause, namesTask, canPropose, hasKey }: CauseProps): ReactNode {
  const { event, allowance, refusal, proposed_id, policy, home, scratch, scopes } = cause;
  return (
    <li className="flex flex-wrap items-center justify-between gap-x-4 gap-y-1.5 py-1">
      <p className="min-w-0 grow basis-64">
        {namesTask && (
          <>
            <Link href={reviewPath(task.id)} prefetch={false} className="link">
              <Code limit={40}>{task.analysis_id}</Code>
            </Link>
            {allowance ? " " : ": "}
          </>
        )}
        {allowance ? (
          <>
            {namesTask ? "needs" : "It needs"} to <AllowanceText allowance={allowance} />.
          </>
        ) : (
          <>
            <EventSentence event={event} home={home} /> No exception is possible. {visible(refusal ?? "")}
          </>
        )}
      </p>
      {proposed_id && (
        <Link href={exceptionPath(proposed_id)} prefetch={false} className="link">
          An exception is waiting for an admin
        </Link>
      )}
      {allowance && canPropose && (
        <ProposeButton
          task={{ id: task.id, analysis_id: task.analysis_id }}
          cause={{ policy, home, scratch, scopes }}
          narrowest={allowance}
          offered={!proposed_id}
          hasKey={hasKey}
        />
      )}
    </li>
  );
}

interface Props {
  /** Those that were decided together, or one. */
  tasks: ReviewWithRerun[];
  canPropose: boolean;
  /** The page is about another task, or about none. */
  namesTasks?: boolean;
}

/** After a release: what would stop each analysis again, and the way to an exception. */
export function RerunWarning({ tasks, canPropose, namesTasks = false }: Props): ReactNode {
  const stopped = tasks.filter(({ status, rerun }) => status === "closed" && rerun?.stopped_again);
  if (stopped.length === 0) return null;
  const rows = stopped.flatMap((task) => task.rerun?.causes.map((cause) => ({ task, cause })) ?? []);
  const first = rows.find(({ cause }) => cause.allowance && !cause.proposed_id);
  const subject = tasks.length > 1 ? `Reruns of ${counted(stopped.length, "released task")}` : "A rerun";
  return (
    <section aria-label={namesTasks ? "Reruns of what you released" : "Rerun"}>
      <Notice tone="medium" title={`${subject} would be stopped again.`}>
        <ul className={namesTasks && rows.length > 4 ? "max-h-48 overflow-y-auto px-1" : undefined}>
          {rows.map((row) => (
            <Cause
              key={row.cause.event.id}
              {...row}
              namesTask={namesTasks}
              canPropose={canPropose}
              hasKey={row === first}
            />
          ))}
        </ul>
        {stopped.some(({ rerun }) => rerun?.has_more) && (
          <p className="text-muted">There may be more causes than these.</p>
        )}
      </Notice>
    </section>
  );
}
