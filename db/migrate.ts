import { readMigrationFiles, type MigrationMeta } from "drizzle-orm/migrator";
import type { ClientBase, Pool } from "pg";
import { ensureSearchIndex } from "./search-index";

/** Held for a transaction, and never for a session: behind a pooler, the next statement may be in another session. */
const LOCK = "hashtext('sandbox-audit migrations')";

/** `folderMillis`, the time at which it was generated, identifies a migration and orders it. */
export type Migration = MigrationMeta;

export function readMigrations(migrationsFolder: string): Migration[] {
  return readMigrationFiles({ migrationsFolder });
}

/** Runs `change` in one transaction. A console that starts meanwhile waits for it to end. */
export async function changeSchema<Result>(
  pool: Pool,
  change: (client: ClientBase) => Promise<Result>,
): Promise<Result> {
  const client = await pool.connect();
  try {
    await client.query("begin isolation level read committed");
    await client.query(`select pg_advisory_xact_lock(${LOCK})`);
    const result = await change(client);
    await client.query("commit");
    client.release();
    return result;
  } catch (error) {
    await client.query("rollback").catch(() => undefined);
    client.release(true);
    throw error;
  }
}

/** Keeps Drizzle's own ledger. Its migrator commits by itself, so a restore could not run it half way. */
export async function migrateWithin(client: ClientBase, migrations: Migration[]): Promise<void> {
  const last = await lastMigration(client);
  if (last === undefined) {
    await client.query(`create schema if not exists drizzle;
      create table if not exists ${LEDGER} (id serial primary key, hash text not null, created_at bigint)`);
  }
  for (const { folderMillis, hash, sql } of migrations) {
    if (folderMillis <= (last ?? 0)) continue;
    for (const statement of sql) await client.query(statement);
    await client.query(`insert into ${LEDGER} (hash, created_at) values ($1, $2)`, [hash, folderMillis]);
  }
}

const LEDGER = "drizzle.__drizzle_migrations";

/** The `folderMillis` of the newest migration applied, if there is any. */
export async function lastMigration(client: ClientBase): Promise<number | undefined> {
  const ledger = await client.query("select where to_regclass($1) is not null", [LEDGER]);
  if (ledger.rows.length === 0) return undefined;
  const { rows } = await client.query<{ last: number | null }>(
    `select max(created_at)::float8 as last from ${LEDGER}`,
  );
  return rows[0]?.last ?? undefined;
}

/** Replicas that start together take turns. Gives a warning if search is left without its index. */
export async function applyMigrations(pool: Pool, migrationsFolder: string): Promise<string | undefined> {
  await changeSchema(pool, (client) => migrateWithin(client, readMigrations(migrationsFolder)));
  // Apart, because a refusal to make the extension ends its transaction.
  return changeSchema(pool, ensureSearchIndex);
}
