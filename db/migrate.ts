import { drizzle } from "drizzle-orm/node-postgres";
import { migrate } from "drizzle-orm/node-postgres/migrator";
import type { Pool } from "pg";

const LOCK = "hashtext('sandbox-audit migrations')";

/** Replicas that start together take turns. */
export async function applyMigrations(pool: Pool, migrationsFolder: string): Promise<void> {
  const client = await pool.connect();
  try {
    await client.query(`select pg_advisory_lock(${LOCK})`);
    await migrate(drizzle({ client }), { migrationsFolder });
    await client.query(`select pg_advisory_unlock(${LOCK})`);
    client.release();
  } catch (error) {
    client.release(true);
    throw error;
  }
}
