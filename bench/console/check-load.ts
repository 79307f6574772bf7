import { startTestConsole } from "@/tests/support/console";
import { query, type TestPostgres } from "@/tests/support/postgres";
import { call, EVENTS } from "./http";
import { BATCH_SIZE, bulkLoad } from "./load";
import { inBatches, makeRuns } from "./workload";

const SAMPLE = { runs: 8, eventsPerRun: 1100 };

/** Every row with an `analysis_id` is compared, so a table that the load does not know of is noticed. */
const TABLES = `select 'analysis' as name union select table_name::text from information_schema.columns
  where table_schema = 'public' and column_name = 'analysis_id' order by 1`;

const contentsOf = (table: string): string => `
  select md5(string_agg(row, ',' order by row)) as digest
  from (select (to_jsonb(t) - '{created_at,updated_at,sender_id}'::text[])::text as row from ${table} as t
    where to_jsonb(t)->'analysis_id' is distinct from '""') as rows`;

const INDEXES = `select md5(string_agg(indexdef, ',' order by indexdef)) as digest from pg_indexes where schemaname = 'public'`;

/** Loads a sample in bulk and through the API, and names what differs. Times of arrival and the sender may. */
export async function differencesFromIngest(postgres: TestPostgres): Promise<string[]> {
  const [loaded, posted] = [await postgres.createDatabase(), await postgres.createDatabase()];
  await bulkLoad(loaded, SAMPLE);
  const app = await startTestConsole({ env: { DATABASE_URL: posted } });
  try {
    for (const run of await makeRuns(posted, SAMPLE, 0, SAMPLE.runs)) {
      for (const batch of inBatches(run, BATCH_SIZE)) {
        await call(app.url + EVENTS, app.adminToken, JSON.stringify(batch));
      }
    }
  } finally {
    await app.stop();
  }

  const tables = (await query(posted, TABLES)).map(({ name }) => [name, contentsOf(name)]);
  const differences: string[] = [];
  for (const [name, text] of [...tables, ["the indexes", INDEXES]]) {
    const [[one], [other]] = await Promise.all([query(loaded, text), query(posted, text)]);
    if (one.digest !== other.digest) differences.push(name);
  }
  return differences;
}
