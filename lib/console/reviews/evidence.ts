import { and, count, desc, eq, inArray, lt, ne, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, reviews } from "@/db/schema";
import type { Verdict } from "@/db/schema/values";
import type { StoredEvent } from "@/lib/events/stored";
import { isAtLeast, SEVERITIES } from "@/lib/events/types";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { toStoredEvent } from "../events/event-rows";
import { toReview, type Review, type ReviewRow } from "../records/review";
import { readReview } from "../records/review-rows";
import { DEFAULT_QUARANTINE_AT } from "../records/run";
import { readCheckFindings, type CheckFindings } from "../runs/findings";
import { causeKeyOf } from "./cause-key";
import { inRuns, readCoveredRuns, type CoveredRun } from "./covered-runs";
import { readDistinct } from "./distinct-events";
import { exposureOf, type Exposure } from "./exposure";
import { DEGRADATION, readFindings, UNBLOCKED } from "./read-findings";

/** The worst few of some events, each kind and target once. */
export interface Sample {
  events: StoredEvent[];
  hasMore: boolean;
}

export interface Precedents {
  counts: { verdict: Verdict | null; count: number }[];
  latest: Review[];
}

export interface Evidence {
  /** Every run that the task answers for, oldest first. */
  runIds: string[];
  /** Violations with a cause other than the task's. */
  otherViolations: Sample;
  exposure: Exposure;
  unblocked: Sample;
  degradations: Sample;
  checkFindings: CheckFindings;
  /** The events just before the cause, oldest first. If the task has no cause, the job's last events. */
  leadUp: StoredEvent[];
  precedents: Precedents;
}

const SAMPLE_SIZE = 3;
const VIOLATIONS_SHOWN = 10;
const LEAD_UP_SHOWN = 5;
const LEAD_UP_SEARCHED = 500;
const PRECEDENTS_SHOWN = 2;

const cut = (found: StoredEvent[], size: number): Sample => ({
  events: found.slice(0, size),
  hasMore: found.length > size,
});

async function readSample(db: Queryable, runs: CoveredRun[], which: SQL): Promise<Sample> {
  return cut(await readDistinct(db, and(inRuns(runs), which), SAMPLE_SIZE + 1), SAMPLE_SIZE);
}

async function readOtherViolations(db: Queryable, task: ReviewRow, runs: CoveredRun[]): Promise<Sample> {
  // A task that is not mixed has none, and nor has a manual one until its first violation.
  if (!task.mixed) return { events: [], hasMore: false };
  const violating = SEVERITIES.filter((severity) =>
    runs.some((run) => isAtLeast(severity, run.quarantineAt ?? DEFAULT_QUARANTINE_AT)),
  );
  // Read one extra event for each run, since the task's own cause may appear under another path in each.
  const limit = VIOLATIONS_SHOWN + 1 + runs.length;
  const found = await readDistinct(db, and(inRuns(runs), inArray(events.severity, violating)), limit);
  const isOther = (event: StoredEvent): boolean =>
    runs.some((run) => run.id === event.run_id && causeKeyOf(event, run) !== task.causeKey);
  return cut(found.filter(isOther), VIOLATIONS_SHOWN);
}

const HOUSEKEEPING = /^\/(dev\/(null|tty|u?random)|etc\/(ld\.so\.\w+|locale\.alias|localtime))$/;

/** Leaves out the reads that every program makes at start-up, and forks and exits, which would crowd the list. */
function isTelling({ kind, severity, path_or_addr, raw_detail }: StoredEvent): boolean {
  if (kind === "degradation") return false;
  if (severity !== "info") return true;
  const isRoutine = raw_detail?.folded || HOUSEKEEPING.test(path_or_addr);
  return !isRoutine && !["process_spawn", "process_exit", "other"].includes(kind);
}

async function readLeadUp(db: Queryable, { analysisId, runId, cause }: ReviewRow): Promise<StoredEvent[]> {
  const rows = await db
    .select()
    .from(events)
    .where(
      and(
        eq(events.analysisId, analysisId),
        eq(events.runId, runId),
        cause ? lt(events.seq, cause.seq) : undefined,
      ),
    )
    .orderBy(desc(events.seq))
    .limit(LEAD_UP_SEARCHED);
  const recent = rows.map(toStoredEvent);
  const telling = recent.filter(isTelling);
  return (telling.length > 0 ? telling : recent).slice(0, LEAD_UP_SHOWN).reverse();
}

async function readPrecedents(db: Queryable, { id, causeKey }: ReviewRow): Promise<Precedents> {
  if (causeKey === null) return { counts: [], latest: [] };
  const judged = and(eq(reviews.causeKey, causeKey), eq(reviews.status, "closed"), ne(reviews.id, id));
  const [counts, latest] = await Promise.all([
    db
      .select({ verdict: reviews.verdict, count: count() })
      .from(reviews)
      .where(judged)
      .groupBy(reviews.verdict)
      .orderBy(desc(count()), reviews.verdict),
    db.select().from(reviews).where(judged).orderBy(desc(reviews.decidedAt)).limit(PRECEDENTS_SHOWN),
  ]);
  return { counts, latest: latest.map(toReview) };
}

/** What a reviewer needs in order to decide. Read the task first, so that this covers at least its revision. */
export async function getEvidence(ctx: Context, id: string): Promise<Evidence> {
  requireRole(ctx.actor, "reader");
  const { db } = ctx;
  const task = await readReview(db, id);
  const runs = await readCoveredRuns(db, [task.id]);
  const [otherViolations, findings, unblocked, degradations, leadUp, precedents, checkFindings] =
    await Promise.all([
      readOtherViolations(db, task, runs),
      readFindings(db, runs),
      readSample(db, runs, UNBLOCKED),
      readSample(db, runs, DEGRADATION),
      readLeadUp(db, task),
      readPrecedents(db, task),
      readCheckFindings(
        db,
        runs.map((run) => ({ id: run.id, analysis_id: run.analysisId })),
      ),
    ]);
  const runIds = runs.map((run) => run.id);
  return {
    runIds,
    otherViolations,
    exposure: exposureOf(findings),
    unblocked,
    degradations,
    checkFindings,
    leadUp,
    precedents,
  };
}
