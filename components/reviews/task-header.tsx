import Link from "next/link";
import type { ReactNode } from "react";
import type { Review } from "@/lib/console/records/review";
import type { RunDetail } from "@/lib/console/runs/get";
import type { AnalysisStatus } from "@/lib/events/types";
import { analysisPath } from "../paths";
import { Ago } from "../ui/ago";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { type Scope, taskPath } from "./task-path";
import { TaskSentence } from "./task-sentence";

const STATUS_PHRASES: Record<AnalysisStatus, string> = {
  active: "may run",
  quarantined: "is quarantined",
  rejected: "is rejected",
};

interface Props {
  task: Review;
  run: RunDetail;
  scope: Scope;
  /** The controls that step through the queue. */
  children: ReactNode;
}

export function TaskHeader({ task, run, scope, children }: Props): ReactNode {
  return (
    <div className="flex flex-col gap-2">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="flex min-w-0 flex-wrap items-center gap-x-2 gap-y-1 text-muted">
          <Link href={taskPath(undefined, scope)} prefetch={false} className="link">
            Queue
          </Link>
          <span aria-hidden>/</span>
          <SeverityBadge severity={task.severity} />
          <span>
            <Link href={analysisPath(task.analysis_id)} prefetch={false} className="link">
              <Code limit={60}>{task.analysis_id}</Code>
            </Link>{" "}
            {STATUS_PHRASES[run.analysis_status]}
          </span>
          <span className="text-xs">
            Opened <Ago iso={task.created_at} />
          </span>
        </div>
        {children}
      </div>
      <h1 className="text-xl leading-normal font-semibold tracking-tight">
        <TaskSentence task={task} home={run.home} />
      </h1>
    </div>
  );
}
