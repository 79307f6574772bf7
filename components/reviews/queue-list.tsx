import { Layers } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ListedTask, Queue } from "@/lib/console/reviews/queue";
import { visible } from "@/lib/text/visible";
import { formatCommand, formatCount } from "../format";
import { Ago } from "../ui/ago";
import { Badge, SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { Panel } from "../ui/panel";
import { Person } from "../ui/person";
import { VERDICT_LOOKS } from "../ui/verdicts";
import { type Scope, taskPath } from "./task-path";
import { TaskSentence } from "./task-sentence";

const ROW = "grid grid-cols-[minmax(0,1fr)] gap-x-3 gap-y-1 px-4 sm:grid-cols-[5rem_minmax(0,1fr)_auto]";
const LINKED_ROW = `${ROW} relative py-2.5 -outline-offset-2 outline-accent hover:bg-sunken has-focus-visible:outline-2`;

interface RowProps {
  task: ListedTask;
  scope: Scope;
}

/** The link covers its whole row. */
function TaskLink({ task, scope, children }: RowProps & { children: ReactNode }): ReactNode {
  return (
    <Link
      href={taskPath(task.id, scope)}
      prefetch={false}
      data-task={task.id}
      data-updated={task.updated_at}
      data-assignee={task.assignee?.id}
      className="scroll-my-16 outline-none after:absolute after:inset-0"
    >
      {children}
    </Link>
  );
}

function TaskStatus({ task }: { task: ListedTask }): ReactNode {
  const look = task.verdict && VERDICT_LOOKS[task.verdict];
  const person = task.decided_by ?? task.assignee?.name;
  return (
    <div className="flex items-center gap-3 self-start text-xs leading-5 text-muted">
      {look && <Badge tone={look.tone}>{look.short}</Badge>}
      <span className="max-w-40 truncate">{person ? <Person name={person} /> : "Unclaimed"}</span>
      <span className="sm:w-24 sm:text-right">
        <Ago iso={task.decided_at ?? task.created_at} />
      </span>
    </div>
  );
}

function Job({ task }: { task: ListedTask }): ReactNode {
  return <Code limit={70}>{formatCommand(task.command)}</Code>;
}

function TaskRow({ task, scope }: RowProps): ReactNode {
  return (
    <li className={LINKED_ROW}>
      <div>
        <SeverityBadge severity={task.severity} />
      </div>
      <div className="flex flex-col gap-1">
        <TaskLink task={task} scope={scope}>
          <span className="font-medium">
            <TaskSentence task={task} home={task.home} />
          </span>{" "}
          {task.mixed && <Badge tone="medium">More than one cause</Badge>}
          <span className="mt-1 flex flex-wrap gap-x-3 text-[13px] text-muted">
            <span className="text-ink">
              <Code limit={60}>{task.analysis_id}</Code>
            </span>{" "}
            <Job task={task} />
          </span>
        </TaskLink>
        {task.note && (
          <p className="truncate text-xs text-muted">{visible(task.note.replace(/\s+/g, " "))}</p>
        )}
      </div>
      <TaskStatus task={task} />
    </li>
  );
}

function GroupRows({ size, tasks, scope }: Queue["groups"][number] & { scope: Scope }): ReactNode {
  const [first] = tasks;
  if (!first) return null;
  if (size === 1) return <TaskRow task={first} scope={scope} />;
  return (
    <li className="pb-1.5">
      <div className={`${ROW} pt-2.5 pb-1.5`}>
        <div>
          <SeverityBadge severity={first.severity} />
        </div>
        <p className="font-medium">
          <TaskSentence task={first} home={first.home} />
        </p>
        <span className="flex items-center gap-1.5 self-start text-xs leading-5 text-muted">
          <Layers aria-hidden className="size-3.5" /> {formatCount(size)} tasks with this cause
        </span>
      </div>
      <ul>
        {tasks.map((task) => (
          <li key={task.id} className={`${LINKED_ROW} py-1.5! max-sm:ml-4 max-sm:border-l-2 max-sm:pl-2.5`}>
            <div className="text-[13px] leading-5 sm:col-start-2 sm:border-l-2 sm:pl-2.5">
              <TaskLink task={task} scope={scope}>
                <span className="mr-2">
                  <Code limit={60}>{task.analysis_id}</Code>
                </span>{" "}
                <span className="text-muted">
                  <Job task={task} />
                </span>
              </TaskLink>
            </div>
            <TaskStatus task={task} />
          </li>
        ))}
      </ul>
    </li>
  );
}

export function QueueList({ queue, scope }: { queue: Queue; scope: Scope }): ReactNode {
  return (
    <Panel>
      <ul aria-label="Tasks" className="divide-y">
        {queue.groups.map((group) => (
          <GroupRows key={group.tasks[0]?.group} {...group} scope={scope} />
        ))}
        {queue.closed.map((task) => (
          <TaskRow key={task.id} task={task} scope={{}} />
        ))}
      </ul>
    </Panel>
  );
}
