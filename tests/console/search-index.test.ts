import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { differencesFromIngest } from "@/bench/console/check-load";
import { databaseOn } from "@/db/client";
import { applyMigrations } from "@/db/migrate";
import { openPool } from "@/db/pool";
import { startTestConsole } from "../support/console";
import { event, EVENTS, newRun } from "../support/console-data";
import { POSTGRES, query, skipPostgres, type TestPostgres } from "../support/postgres";
import { startServer } from "../support/postgres-server";

function migrationsBeforeSearch() {
  const folder = mkdtempSync(join(tmpdir(), "audit-migrations-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync("drizzle", folder, { recursive: true });
  const journal = JSON.parse(readFileSync("drizzle/meta/_journal.json", "utf8"));
  journal.entries.length = journal.entries.findIndex(({ tag }) => tag.endsWith("_search"));
  writeFileSync(join(folder, "meta/_journal.json"), JSON.stringify(journal));
  return folder;
}

describe.skipIf(skipPostgres)(`the search tables on ${POSTGRES}`, () => {
  let postgres: TestPostgres;
  beforeAll(async () => void (postgres = await startServer()));
  afterAll(() => postgres.stop());

  test("old events are found after an upgrade, even by a user who may not add pg_trgm", async () => {
    const adminUrl = await postgres.createDatabase();
    await query(
      adminUrl,
      `create role limited login; grant create on database ${adminUrl.split("/").at(-1)} to limited;
      grant all on schema public to limited;
      create function refuse() returns event_trigger language plpgsql as $$ begin
        if session_user = 'limited' then raise insufficient_privilege; end if; end $$;
      create event trigger no_extensions on ddl_command_start when tag in ('CREATE EXTENSION') execute function refuse()`,
    );
    const url = adminUrl.replace("//postgres@", "//limited@");
    const pool = openPool({ connectionString: url });
    onTestFinished(() => pool.end());
    await migrate(databaseOn(pool), { migrationsFolder: migrationsBeforeSearch() });
    await pool.query(`
      insert into sandbox_audit_event (analysis_id, run_id, seq, ts, host, mode, kind, severity, path_or_addr, allowed, blocked)
      select 'old', gen_random_uuid(), 1, to_timestamp(n), 'h', 'enforce', 'fs_read', 'info', '/data/' || n || '/é', true, false
      from generate_series(1, 1500) as n`);

    const app = await startTestConsole({ env: { DATABASE_URL: url } });
    onTestFinished(() => app.stop());
    expect(app.output()).toMatch(/Search has no index.*CREATE EXTENSION pg_trgm/);
    const again = event(1, { path_or_addr: "/data/7/é" });
    await app.api(EVENTS, { body: { run: newRun({ analysis_id: "old" }), events: [again] } });
    expect((await app.api(`${EVENTS}?q=DATA/7/`)).body.events).toHaveLength(2);
    expect(await query(url, "select count(*)::integer from event_target")).toEqual([{ count: 1500 }]);

    await query(adminUrl, "create extension pg_trgm");
    await applyMigrations(pool, "drizzle");
    expect(
      await query(url, "select from pg_indexes where indexname = 'event_target_by_trigram'"),
    ).toHaveLength(1);
  });

  test("the benchmark's bulk load stores what ingest does", async () => {
    expect(await differencesFromIngest(postgres)).toEqual([]);
  });
});
