import { SEVERITIES, type Severity } from "@/lib/events/types";

export interface Queued {
  id: string;
  group: string;
  severity: Severity;
  createdAt: Date;
}

function byUrgency(a: Queued, b: Queued): number {
  return (
    SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) ||
    a.createdAt.getTime() - b.createdAt.getTime() ||
    a.id.localeCompare(b.id)
  );
}

/** Worst first, then oldest first. A group stands where its most urgent task would. */
export function inQueueOrder<Task extends Queued>(tasks: Task[]): Task[][] {
  const groups = new Map<string, Task[]>();
  for (const task of tasks.toSorted(byUrgency)) {
    const group = groups.get(task.group);
    if (group) group.push(task);
    else groups.set(task.group, [task]);
  }
  return [...groups.values()];
}
