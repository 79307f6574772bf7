import { and, desc, sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { runs } from "@/db/schema";
import { runsBefore } from "@/lib/console/policies/replay/read-stored";
import { DEFAULT_QUARANTINE_AT, type RunRow } from "@/lib/console/records/run";
import {
  clipped,
  EPOCH_MS,
  givenRuns,
  IN_GIVEN_RUN,
  NOT_A_FILE,
  RATED,
  violationSeverities,
} from "@/lib/console/runs/event-sql";
import { NOT_IMPORTED } from "@/lib/console/runs/imported";
import { SEVERITIES, type EventKind, type Severity } from "@/lib/events/types";

const RUNS_A_QUERY = 250;
/** The limit for each severity. A job that walks a blocked folder has one problem, not thousands. */
const DENIALS_A_RUN = 10;
const MAX_TEXT_LENGTH = 4096;

const COLUMNS = {
  id: runs.id,
  analysisId: runs.analysisId,
  host: runs.host,
  mode: runs.mode,
  home: runs.home,
  scratch: runs.scratch,
  quarantineAt: runs.quarantineAt,
  startedAt: runs.startedAt,
  finishedAt: runs.finishedAt,
};

export type Denial = {
  kind: EventKind;
  path_or_addr: string;
  rule: string | null;
  severity: Severity;
  at_ms: number;
};

/** A dry run, with its first few events of each severity above that of a routine probe. */
export type DryRun = Pick<RunRow, keyof typeof COLUMNS> & { denials: Denial[] };

/** The next dry runs, newest first. */
export async function readDryRuns(db: Queryable, which: SQL | undefined, after?: DryRun): Promise<DryRun[]> {
  const page = await db
    .select(COLUMNS)
    .from(runs)
    .where(and(sql`mode = 'dry-run'`, NOT_IMPORTED, which, runsBefore(after)))
    .orderBy(desc(runs.startedAt), desc(runs.id))
    .limit(RUNS_A_QUERY);
  const found = page.map((run): DryRun => ({ ...run, denials: [] }));
  for (const severity of SEVERITIES) {
    const wanted = found.filter((run) => severitiesOf(run).includes(severity));
    if (wanted.length > 0) await addDenials(db, wanted, severity);
  }
  return found;
}

async function addDenials(db: Queryable, wanted: DryRun[], severity: Severity): Promise<void> {
  const given = givenRuns(wanted.map(({ id, analysisId }) => ({ id, analysis_id: analysisId })));
  // Each condition is one descent of an index, which above `info` holds no ordinary read.
  const conditions = severity === "info" ? [sql`true`] : [RATED, sql`${NOT_A_FILE} and kind = 'degradation'`];
  for (const condition of conditions) {
    const { rows } = await db.execute<Denial & { place: number }>(sql`
      select place, kind, severity, ${EPOCH_MS} as at_ms,
        ${clipped(sql`path_or_addr`, MAX_TEXT_LENGTH)} as path_or_addr, ${clipped(sql`rule`, MAX_TEXT_LENGTH)} as rule
      from ${given}, lateral (
        select * from sandbox_audit_event where ${IN_GIVEN_RUN} and severity = ${severity} and ${condition}
        order by seq limit ${DENIALS_A_RUN}) as event`);
    for (const row of rows) wanted[row.place - 1]?.denials.push(row);
  }
}

function severitiesOf({ quarantineAt }: DryRun): readonly Severity[] {
  if (quarantineAt === "info") return SEVERITIES;
  return violationSeverities({ quarantine_at: quarantineAt ?? DEFAULT_QUARANTINE_AT });
}
