import { sql } from "drizzle-orm";
import { customType, timestamp } from "drizzle-orm/pg-core";

/** Milliseconds, as in JavaScript, so that a time in a cursor compares equal to the stored one. */
export const INSTANT = { withTimezone: true, precision: 3 } as const;

/**
 * For a write under a lock, where `now()` could lie before the previous holder's writes.
 * Citus refuses `clock_timestamp()` in an update.
 */
export const STATEMENT_TIME = sql`statement_timestamp()`;

export const createdAt = timestamp("created_at", INSTANT).notNull().defaultNow();
export const updatedAt = timestamp("updated_at", INSTANT).notNull().defaultNow();

/** Drizzle's own jsonb parses a stored string a second time, which turns `"1"` into a number. */
export const jsonb = customType<{ data: unknown; driverData: string }>({
  dataType: () => "jsonb",
  toDriver: (value) => JSON.stringify(value),
});
