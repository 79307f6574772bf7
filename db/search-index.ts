import type { ClientBase } from "pg";

const INDEX = "event_target_by_trigram";

// Every search reads the whole list of entries that wait to be merged, but a short one slows ingest by a tenth.
const PENDING_LIST_KB = 4096;

// Not permitted; not installed (which Postgres 14 reports as a missing file).
const UNAVAILABLE = ["42501", "0A000", "58P01"];

/**
 * Makes the trigram index of targets if it is missing, and gives a warning when it cannot. This is
 * no migration, so that installing the extension later takes effect at the next start.
 */
export async function ensureSearchIndex(client: ClientBase): Promise<string | undefined> {
  const found = await client.query<{ name: string | null }>(`select to_regclass('${INDEX}') as name`);
  if (found.rows[0]?.name) return undefined;
  try {
    const schema = await extensionSchema(client);
    await client.query(`create index ${INDEX} on event_target
      using gin (lower(target) ${schema}.gin_trgm_ops) with (gin_pending_list_limit = ${PENDING_LIST_KB})`);
    return undefined;
  } catch (error) {
    if (!(error instanceof Error && "code" in error && UNAVAILABLE.includes(String(error.code)))) throw error;
    return (
      `Search has no index, so it is slow in a large database: ${error.message}. ` +
      "Have an administrator run `CREATE EXTENSION pg_trgm` in this database, then restart the console."
    );
  }
}

/** Some hosts refuse `create extension` even when it would do nothing. */
async function extensionSchema(client: ClientBase): Promise<string> {
  const { rows } = await client.query<{ schema: string }>(
    "select extnamespace::regnamespace as schema from pg_extension where extname = 'pg_trgm'",
  );
  if (rows[0]) return rows[0].schema;
  await client.query("create extension pg_trgm");
  return extensionSchema(client);
}
