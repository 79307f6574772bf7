import { drizzle, type NodePgDatabase, type NodePgQueryResultHKT } from "drizzle-orm/node-postgres";
import type { PgDatabase } from "drizzle-orm/pg-core";
import type { Pool } from "pg";

export type Database = NodePgDatabase & { $client: Pool };

/**
 * A database or a transaction on it. Inside a transaction use only the transaction: the embedded
 * database has one connection, so a query on the pool would wait for ever.
 */
export type Queryable = PgDatabase<NodePgQueryResultHKT>;

export function databaseOn(pool: Pool): Database {
  return drizzle({ client: pool });
}
