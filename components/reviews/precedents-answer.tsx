import Link from "next/link";
import type { ReactNode } from "react";
import type { Precedents } from "@/lib/console/reviews/evidence";
import { formatCount, shortenMiddle } from "../format";
import { reviewPath } from "../paths";
import { Ago } from "../ui/ago";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Note, Person } from "../ui/person";
import { VERDICT_LOOKS } from "../ui/verdicts";
import { Answer } from "./answer";

export function PrecedentsAnswer({
  precedents,
  hasCause,
}: {
  precedents: Precedents;
  hasCause: boolean;
}): ReactNode {
  const { counts, latest } = precedents;
  return (
    <Answer title="Same cause, earlier">
      {latest.length === 0 ? (
        <p className="text-muted">
          {hasCause
            ? "No other task with this cause has a verdict."
            : "A manual quarantine has no cause to compare."}
        </p>
      ) : (
        <>
          <p className="flex flex-wrap gap-1.5">
            {counts.map(
              ({ verdict, count }) =>
                verdict && (
                  <Badge key={verdict} tone={VERDICT_LOOKS[verdict].tone}>
                    {VERDICT_LOOKS[verdict].short} × {formatCount(count)}
                  </Badge>
                ),
            )}
          </p>
          <ul className="flex flex-col gap-2">
            {latest.map((task) => (
              <li key={task.id} className="flex flex-col gap-1">
                <p className="text-xs leading-5 text-muted">
                  <Link href={reviewPath(task.id)} prefetch={false} className="link">
                    <Code limit={32}>{task.analysis_id}</Code>
                  </Link>{" "}
                  {task.verdict && VERDICT_LOOKS[task.verdict].short.toLowerCase()}, by{" "}
                  <Person name={task.decided_by} /> {task.decided_at && <Ago iso={task.decided_at} />}
                </p>
                {task.note && <Note>{shortenMiddle(task.note.replace(/\s+/g, " "), 140)}</Note>}
              </li>
            ))}
          </ul>
        </>
      )}
    </Answer>
  );
}
