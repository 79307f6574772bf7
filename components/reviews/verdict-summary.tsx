import type { ReactNode } from "react";
import type { Review } from "@/lib/console/records/review";
import { Ago } from "../ui/ago";
import { Badge } from "../ui/badge";
import { Note, Person } from "../ui/person";
import { VERDICT_LOOKS } from "../ui/verdicts";

export function VerdictSummary({ task }: { task: Review }): ReactNode {
  if (!task.verdict || !task.decided_at) return null;
  const { label, tone } = VERDICT_LOOKS[task.verdict];
  return (
    <div className="flex flex-col items-start gap-2">
      <Badge tone={tone}>{label}</Badge>
      <p className="text-muted">
        By <Person name={task.decided_by} />, <Ago iso={task.decided_at} />
      </p>
      {task.note && <Note>{task.note}</Note>}
    </div>
  );
}
