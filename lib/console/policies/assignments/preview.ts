import { desc, inArray, isNotNull, or } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { runs } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import { assignmentFor, inPrecedence, type Assignment } from "@/lib/policy/assignment";
import { Judges } from "@/lib/policy/recorded/judges";
import { versionFor } from "@/lib/policy/rollout";
import { Recent } from "@/lib/text/recent";
import { currentPolicy } from "../current";
import { noSuchPolicy } from "../policy";
import { runsOfPolicy } from "../replay/read-stored";
import { exceptionsByAnalysis } from "../replay/replay-policy";
import { replayRuns, type ReplayOptions } from "../replay/replay-runs";
import type { ReplayReport } from "../replay/report";
import { allAssignments, selectorSchema } from "./assignment";

const RUNS_SEARCHED = 20_000;
const RUNS_REPLAYED = 1000;
const POLICIES_KEPT = 8;

export const previewRequestSchema = selectorSchema.safeExtend({
  policy: z.string().max(64).nullable().describe("Null previews the assignment's removal."),
});

/** The newest runs that named no policy and would get another, by id. */
async function movedRuns(
  db: Queryable,
  before: Assignment[],
  after: Assignment[],
): Promise<Map<string, { policy: string; labels: Record<string, string> }>> {
  const rows = await db
    .select({ id: runs.id, host: runs.host, labels: runs.labels })
    .from(runs)
    .where(or(runsOfPolicy("default"), isNotNull(runs.policyAssignment)))
    .orderBy(desc(runs.startedAt))
    .limit(RUNS_SEARCHED);
  const moved = rows.flatMap(({ id, host, labels }) => {
    const job = { host, labels: labels ?? {} };
    const policyUnder = (all: Assignment[]): string => assignmentFor(all, job)?.policy ?? "default";
    const policy = policyUnder(after);
    return policy === policyUnder(before) ? [] : [[id, { policy, labels: job.labels }] as const];
  });
  return new Map(moved.slice(0, RUNS_REPLAYED));
}

/** A policy that runs would move to. */
interface Target {
  current: Awaited<ReturnType<typeof currentPolicy>>;
  exceptionsOf: Awaited<ReturnType<typeof exceptionsByAnalysis>>;
}

async function readTarget(db: Queryable, name: string): Promise<Target> {
  return { current: await currentPolicy(db, name), exceptionsOf: await exceptionsByAnalysis(db, name) };
}

/** Replays the stored runs that a change of assignment would move, each under the policy that it would get. */
export async function previewAssignment(
  ctx: Context,
  input: z.input<typeof previewRequestSchema>,
  { signal }: ReplayOptions = {},
): Promise<ReplayReport> {
  requireRole(ctx.actor, "reviewer");
  const { label, host, policy } = parse(previewRequestSchema, input);
  if (policy !== null && !(await currentPolicy(ctx.db, policy))) throw noSuchPolicy(policy);
  const before = await allAssignments(ctx.db);
  const place = before.findIndex((each) => each.label === label && each.host === host);
  const changed: Assignment[] = policy === null ? [] : [{ label, host, policy }];
  const after = (before as Assignment[]).toSpliced(place < 0 ? before.length : place, 1, ...changed);
  const moved = await movedRuns(ctx.db, before, inPrecedence(after));
  const targets = new Map<string, Target>();
  for (const name of new Set([...moved.values()].map((run) => run.policy)))
    targets.set(name, await readTarget(ctx.db, name));
  const drafts = new Recent<Judges | undefined>(POLICIES_KEPT);
  return replayRuns(ctx.db, {
    which: inArray(runs.id, [...moved.keys()]),
    async trialOf({ id, analysisId }, own) {
      const { policy = "default", labels = {} } = moved.get(id) ?? {};
      const { current, exceptionsOf } = targets.get(policy) ?? {};
      const yaml = current && versionFor(current, labels).yaml;
      const draft = yaml === undefined ? undefined : drafts.get(yaml, () => Judges.ofRecorded(yaml));
      return draft && { draft, own, exceptions: (await exceptionsOf?.(analysisId)) ?? [] };
    },
    signal,
  });
}
