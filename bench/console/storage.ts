/** What an event costs on disk, with the events of a real job, in format 0.1 and now. */
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { openPool } from "@/db/pool";
import { ensureSearchIndex } from "@/db/search-index";
import { changeSchema, migrateWithin, readMigrations } from "@/db/migrate";
import type { IncomingEvent } from "@/lib/console/ingest/batch";
import { query } from "@/tests/support/postgres";
import { call, EVENTS } from "./http";
import { BATCH_SIZE } from "./load";
import type { Case } from "./site";
import { inBatches, type Posted } from "./workload";

const MIGRATIONS_OF_0_1 = 15;
const [RUNS, ANALYSES, HOSTS] = [8, 4, 3];
const TARGET = 0.5;

const JOB = `tar -xf library.tar; git init -q; git add python3*; git -c user.name=A -c user.email=a@example.test commit -qm one
  grep -rl import python3* >/dev/null; python3 -m compileall -qf python3*/email; rm -rf python3* .git`;

function recordJob(): IncomingEvent[] {
  const folder = mkdtempSync(join(tmpdir(), "audit-bench-"));
  try {
    const [cwd, log] = [join(folder, "job"), join(folder, "events")];
    mkdirSync(cwd);
    execFileSync("sh", ["-c", `cd /usr/lib; tar -cf ${cwd}/library.tar python3.*`]);
    const env = { ...process.env, HOME: folder, SANDBOX_AUDIT_HOME: join(folder, "collector") };
    const run = [resolve("dist/cli.js"), "run", "--offline", "--audit-log", log, "--", "sh", "-c", JOB];
    execFileSync(process.execPath, run, { cwd, env, stdio: "ignore" });
    return readFileSync(log, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line) as IncomingEvent);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The job, as if it had run once an hour for several analyses on several hosts. */
function asRuns(events: IncomingEvent[]): Posted[] {
  return Array.from({ length: RUNS }, (_, index) => {
    const later = (ts: string): string => new Date(Date.parse(ts) + (index - RUNS) * 3_600_000).toISOString();
    const names = { analysis_id: `nightly-0123456${index % ANALYSES}`, host: `worker-${index % HOSTS}.test` };
    const run = {
      id: randomUUID(),
      ...names,
      mode: "enforce",
      command: ["sh"],
      started_at: later(events[0]?.ts ?? ""),
    };
    return { run, events: events.map((event) => ({ ...event, ts: later(event.ts) })) };
  });
}

const INSERT_AS_0_1 = `
  with inserted as (
    insert into sandbox_audit_event (analysis_id, run_id, host, mode,
      seq, ts, kind, path_or_addr, severity, allowed, blocked, count, pid, rule, raw_detail)
    select $1, $2::uuid, $3, $4, * from jsonb_to_recordset($5::jsonb) as sent (seq bigint, ts timestamptz, kind text,
      path_or_addr text, severity text, allowed boolean, blocked boolean, count bigint, pid integer, rule text, raw_detail jsonb)
    returning path_or_addr)
  insert into event_target (analysis_id, digest, target)
  select $1, encode(substr(sha256(convert_to(path_or_addr, 'UTF8')), 1, 16), 'hex')::uuid, path_or_addr
  from inserted group by path_or_addr on conflict do nothing`;

async function storeAs01(url: string, batches: Posted[]): Promise<void> {
  const pool = openPool({ connectionString: url, max: 1 });
  try {
    await changeSchema(pool, async (client) => {
      await migrateWithin(client, readMigrations(resolve("drizzle")).slice(0, MIGRATIONS_OF_0_1));
      await ensureSearchIndex(client);
    });
    for (const { run, events } of batches)
      await pool.query(INSERT_AS_0_1, [run.analysis_id, run.id, run.host, run.mode, JSON.stringify(events)]);
  } finally {
    await pool.end();
  }
}

/** Tables and indexes, without the write-ahead log, which is reused. */
async function bytesIn(url: string): Promise<{ rows: number; indexes: number }> {
  await query(url, "vacuum");
  const [sizes] = await query(
    url,
    `select sum(pg_table_size(oid))::float8 as rows, sum(pg_indexes_size(oid))::float8 as indexes
    from pg_class where relkind = 'r' and relnamespace = 'public'::regnamespace`,
  );
  return sizes;
}

export const storage: Case = async (site) => {
  const batches = asRuns(recordJob()).flatMap((run) => inBatches(run, BATCH_SIZE));
  const count = batches.reduce((sum, { events }) => sum + events.length, 0);
  const before = await site.withEmptyDatabase((url) => storeAs01(url, batches).then(() => bytesIn(url)));
  const after = await site.withEmptyDatabase<typeof before>((url, serve) =>
    serve(async (app) => {
      const token = await app.createToken("collector");
      for (const batch of batches) await call(app.url + EVENTS, token, Buffer.from(JSON.stringify(batch)));
      return bytesIn(url);
    }),
  );
  const each = (bytes: number): number => Math.round(bytes / count);
  const spell = ({ rows, indexes }: typeof before): string =>
    `${each(rows + indexes)} (${each(indexes)} in indexes)`;
  const ratio = (after.rows + after.indexes) / (before.rows + before.indexes);
  return [
    {
      title: `bytes for each of ${count.toLocaleString("en")} events`,
      figures: `${spell(after)}; in format 0.1 ${spell(before)}`,
      result: `${ratio.toFixed(2)} of format 0.1`,
      target: { text: `at most ${TARGET}`, met: ratio <= TARGET },
    },
  ];
};
