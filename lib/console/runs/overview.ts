import { and, desc, eq, isNotNull, isNull, sql } from "drizzle-orm";
import { runs } from "@/db/schema";
import type { BriefEvent } from "@/lib/events/brief";
import { isImported } from "@/lib/events/imported";
import type { Context } from "../base/context";
import { toRun, type Run } from "../records/run";
import { readBriefEvents } from "./brief-events";
import { eventsOf, NOT_A_FILE, violationsOf } from "./event-sql";
import { readCheckFindings, type CheckFindings } from "./findings";
import { getRun, type RunDetail } from "./get";
import { checkRuns, type CheckedRun } from "./health";
import { NOT_IMPORTED } from "./imported";

const MAX_DEGRADATIONS = 50;
const MAX_MESSAGE_LENGTH = 1000;
const BASELINE_CANDIDATES = 100;
/** The collector notes its isolation before anything else. */
const ISOLATION_WITHIN_SEQ = 100;

export interface RunOverview {
  run: RunDetail & CheckedRun;
  /** The run's own worst violation. A task can cover several runs, so its cause may be another's. */
  cause: BriefEvent | undefined;
  degradations: { id: string; message: string | null }[];
  findings: CheckFindings;
  isolationReason: string | undefined;
  /** The analysis's last clean run before this one. */
  baseline: Run | undefined;
}

export async function getRunOverview(ctx: Context, id: string): Promise<RunOverview> {
  const detail = await getRun(ctx, id);
  const notes = sql`select left(path_or_addr, ${MAX_MESSAGE_LENGTH}) as id,
    left(raw_detail ->> 'message', ${MAX_MESSAGE_LENGTH}) as message from ${eventsOf(detail)} and ${NOT_A_FILE}`;
  type Note = RunOverview["degradations"][number];
  const [[run], [cause], degradations, isolation, baseline, findings] = await Promise.all([
    checkRuns(ctx.db, [detail]),
    readBriefEvents(ctx.db, violationsOf(detail, 1)),
    ctx.db.execute<Note>(sql`${notes} and kind = 'degradation' order by seq limit ${MAX_DEGRADATIONS}`),
    ctx.db.execute<Note>(
      sql`${notes} and kind = 'other' and seq <= ${ISOLATION_WITHIN_SEQ} and path_or_addr = 'isolation' limit 1`,
    ),
    lastCleanRun(ctx, detail),
    readCheckFindings(ctx.db, [detail]),
  ]);
  if (!run) throw new Error("A run was lost while its health was checked.");
  const isolationReason = isolation.rows[0]?.message ?? undefined;
  return { run, cause, degradations: degradations.rows, findings, isolationReason, baseline };
}

async function lastCleanRun({ db }: Context, run: Run): Promise<Run | undefined> {
  if (isImported(run)) return undefined;
  const rows = await db
    .select()
    .from(runs)
    .where(
      and(
        eq(runs.analysisId, run.analysis_id),
        sql`(${runs.startedAt}, ${runs.id}) < (${run.started_at}, ${run.id})`,
        isNotNull(runs.finishedAt),
        isNull(runs.reviewId),
        NOT_IMPORTED,
        sql`coalesce(${runs.outcome}, 'completed') = 'completed' and coalesce(${runs.exitCode}, 0) = 0`,
      ),
    )
    .orderBy(desc(runs.startedAt), desc(runs.id))
    .limit(BASELINE_CANDIDATES);
  return (await checkRuns(db, rows.map(toRun))).find(({ health }) => health.clean);
}
