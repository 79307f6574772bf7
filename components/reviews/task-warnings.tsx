import Link from "next/link";
import type { ReactNode } from "react";
import type { Review } from "@/lib/console/records/review";
import type { Sample } from "@/lib/console/reviews/evidence";
import type { HistoryEntry } from "@/lib/console/reviews/history";
import { eventsPath } from "../paths";
import { Notice } from "../ui/notice";
import { Note } from "../ui/person";
import { EventLines } from "./answer";

interface Props {
  task: Review;
  home: string | null;
  others: Sample;
  history: HistoryEntry[];
}

/** Warns of anything that a verdict would cover but that the task's headline does not mention. */
export function TaskWarnings({ task, home, others, history }: Props): ReactNode {
  const verdictAt = history.findLastIndex(({ verdict }) => verdict);
  const cameLate = task.status === "closed" && history.slice(verdictAt).some(({ revision }) => revision);
  return (
    <>
      {cameLate && (
        <Notice
          tone="medium"
          title="A violation arrived after the verdict. Reopen the task if it changes anything."
        />
      )}
      {task.cause && task.reason && (
        <Notice tone="info" title="The analysis was first quarantined by hand">
          <Note>{task.reason}</Note>
        </Notice>
      )}
      {others.events.length > 0 && (
        <Notice tone="high" title="This task also covers">
          <EventLines events={others.events} home={home} />
          {others.hasMore && (
            <Link
              href={eventsPath({ analysis_id: task.analysis_id, severity: "low,medium,high,critical" })}
              prefetch={false}
              className="link"
            >
              And more, among the events
            </Link>
          )}
        </Notice>
      )}
    </>
  );
}
