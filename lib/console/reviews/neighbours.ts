import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import type { Review } from "../records/review";
import { readCoveredRuns } from "./covered-runs";
import { MAX_DECIDED_TOGETHER } from "./decide-together";
import { exposureOf, type Exposure } from "./exposure";
import { readOpenGroups, readOpenTasks } from "./queue";
import { readFindings } from "./read-findings";

/** Another open task with the same cause. */
export interface Sibling extends Pick<Review, "id" | "analysis_id" | "revision" | "assignee"> {
  command: string[];
  exposure: Exposure["answer"];
}

export interface Neighbours {
  /** From 1. Absent when the task is not in the queue. */
  position?: number;
  total: number;
  previous?: string;
  next?: string;
  /** Where to go after a verdict: the first of these that it left open. They wrap round to the queue's top. */
  upcoming: string[];
  siblings: Sibling[];
}

async function readSiblings(ctx: Context, task: Review, ids: string[]): Promise<Sibling[]> {
  const siblings = (await readOpenTasks(ctx, ids)).filter(({ group }) => group === task.group);
  if (siblings.length === 0) return [];
  const findings = await readFindings(ctx.db, await readCoveredRuns(ctx.db, ids));
  return siblings.map(({ id, analysis_id, revision, assignee, command }) => {
    const exposure = exposureOf(findings.filter(({ run }) => run.taskId === id)).answer;
    return { id, analysis_id, revision, assignee, command, exposure };
  });
}

/** A task's place in the queue, or with `assignee` in that person's part of it. */
export async function getNeighbours(ctx: Context, task: Review, assignee?: "me"): Promise<Neighbours> {
  requireRole(ctx.actor, "reader");
  const queue = (await readOpenGroups(ctx, { assignee })).flat();
  const ids = queue.map(({ id }) => id);
  const place = ids.indexOf(task.id);
  const siblingIds = queue
    .filter(({ id, group }) => task.status === "open" && group === task.group && id !== task.id)
    .slice(0, MAX_DECIDED_TOGETHER - 1)
    .map(({ id }) => id);
  return {
    position: place < 0 ? undefined : place + 1,
    total: ids.length,
    previous: ids[place - 1],
    next: ids[place + 1],
    upcoming: [...ids.slice(place + 1), ...ids.slice(0, Math.max(place, 0))].slice(0, siblingIds.length + 1),
    siblings: await readSiblings(ctx, task, siblingIds),
  };
}
