import { sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { isImported } from "@/lib/events/imported";
import { SEVERITIES, type Severity } from "@/lib/events/types";
import type { Run } from "../records/run";
import { PATIENCE_MS } from "./completeness";
import { givenRuns, IN_GIVEN_RUN, NOT_A_FILE, RATED, violationSeverities } from "./event-sql";

/** What keeps a run from being clean, whatever its outcome. */
export interface Health {
  /** The severity of its worst violation. */
  worst: Severity | null;
  degraded: boolean;
  sampled: boolean;
  /** It is marked incomplete, or events were refused. */
  incomplete: boolean;
  /** It has not finished, and its collector has stopped reporting. */
  silent: boolean;
  clean: boolean;
}

export type CheckedRun = Run & { health: Health };

// The order keeps Postgres on an index. Without it, it may scan the table in the hope of an early match.
const has = (condition: SQL): SQL =>
  sql`coalesce((select true from sandbox_audit_event where ${IN_GIVEN_RUN} and ${condition} order by seq limit 1), false)`;

/** Adds each run's health, from a few index lookups a run. */
export async function checkRuns<Given extends Run>(
  db: Queryable,
  runs: Given[],
): Promise<(Given & CheckedRun)[]> {
  if (runs.length === 0) return [];
  const severities = SEVERITIES.slice(1).map(
    (severity) => sql`case when ${has(sql`${RATED} and severity = ${severity}`)} then ${severity}::text end`,
  );
  const { rows } = await db.execute<{
    id: string;
    rated: Severity[];
    degraded: boolean;
    highest: number;
  }>(sql`
    select given.id, array[${sql.join(severities, sql`, `)}] as rated,
      ${has(sql`${NOT_A_FILE} and kind = 'degradation'`)} as degraded,
      greatest(0,
        (select seq from sandbox_audit_event where ${IN_GIVEN_RUN} order by seq desc limit 1),
        (select max(seq) from rejected_event where ${IN_GIVEN_RUN}))::float8 as highest
    from ${givenRuns(runs)}`);
  const found = new Map(rows.map((row) => [row.id, row]));

  return runs.map((run) => {
    const { rated = [], degraded = false, highest = 0 } = found.get(run.id) ?? {};
    const faults = {
      worst: violationSeverities(run).find((severity) => rated.includes(severity)) ?? null,
      degraded,
      sampled: run.isolation === "sampled",
      // A running job's count was read before `highest`, so a difference need not be a gap.
      incomplete:
        run.incomplete ||
        (run.status === "finished" && Math.max(highest, run.last_seq ?? 0) > run.event_count),
      silent: run.status === "running" && Date.now() - Date.parse(run.last_heard_at) > PATIENCE_MS,
    };
    const succeeded =
      run.status === "finished" && (run.outcome ?? "completed") === "completed" && !run.exit_code;
    // Another tool does not say what it missed.
    const clean =
      succeeded && !isImported(run) && run.review_id === null && !Object.values(faults).some(Boolean);
    return { ...run, health: { ...faults, clean } };
  });
}
