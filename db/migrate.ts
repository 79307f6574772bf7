import { drizzle } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import type { Pool } from "pg";
import { ensureSearchIndex } from "./search-index";

export const LOCK = "hashtext('sandbox-audit migrations')";

/** Replicas that start together take turns. Gives a warning if search is left without its index. */
export async function applyMigrations(pool: Pool, migrationsFolder: string): Promise<string | undefined> {
  const client = await pool.connect();
  try {
    await client.query(`select pg_advisory_lock(${LOCK})`);
    await migrate(drizzle({ client }), { migrationsFolder });
    const warning = await ensureSearchIndex(client);
    await client.query(`select pg_advisory_unlock(${LOCK})`);
    client.release();
    return warning;
  } catch (error) {
    client.release(true);
    throw error;
  }
}
