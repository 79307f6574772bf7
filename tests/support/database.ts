import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Pool } from "pg";
import { databaseOn } from "@/db/client";
import { SYSTEM_ACTOR } from "@/lib/console/base/roles";
import { openDatabase } from "@/server/database";
import { INSTALLED } from "@/server/installation";
import { seedEmptyDatabase } from "./empty-database";
import { startPostgres } from "./postgres";

/** A migrated database with no console on it, so that no background job runs unless the test calls it. */
export async function openTestDatabase(kind: "embedded" | "postgres") {
  const home = mkdtempSync(join(tmpdir(), "audit-database-"));
  const postgres = kind === "postgres" ? await startPostgres() : undefined;
  if (!postgres) await seedEmptyDatabase(home);
  const { pool, close } = await openDatabase(await postgres?.createDatabase(), join(home, "data"), () => {});
  return {
    pool,
    ctx: { db: databaseOn(pool), actor: SYSTEM_ACTOR },
    async close() {
      await close();
      await postgres?.stop();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** Every row of every table as JSON, and every sequence, read without the code that makes backups. */
export async function contentsOf(pool: Pool) {
  await pool.query("set timezone = 'UTC'");
  const contents: Record<string, any[]> = {};
  const { rows: tables } = await pool.query("select tablename from pg_tables where schemaname = 'public'");
  for (const { tablename } of tables) {
    const { rows } = await pool.query(`select to_jsonb(t)::text as row from "${tablename}" t`);
    contents[tablename] = rows.map(({ row }) => row).sort();
  }
  const sequences =
    "select sequencename, last_value from pg_sequences where schemaname = 'public' order by 1";
  contents.sequences = (await pool.query(sequences)).rows;
  return contents;
}

/** The rollups that differ from a recount of the events. */
export async function wrongRollups(pool: Pool) {
  const { rows } = await pool.query(`
    with recount as (
      select analysis_id, width, date_bin(make_interval(secs => width), ts, 'epoch'),
        host, mode, kind, severity, blocked, sum(count)
      from sandbox_audit_event, unnest(array[60, 3600, 86400]) as width group by 1, 2, 3, 4, 5, 6, 7, 8
    ), kept as (select analysis_id, width_seconds, bucket, host, mode, kind, severity, blocked, count from event_rollup)
    (table recount except table kept) union all (table kept except table recount)`);
  return rows;
}

/** Runs the built command. */
export function command(args: string[], env: Record<string, string>) {
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      [INSTALLED.cli, ...args],
      { env: env as NodeJS.ProcessEnv, maxBuffer: Infinity },
      (error, stdout, stderr) => resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
}
