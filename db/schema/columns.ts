import { customType, timestamp } from "drizzle-orm/pg-core";

/** Milliseconds, as in JavaScript, so that a time in a cursor compares equal to the stored one. */
export const INSTANT = { withTimezone: true, precision: 3 } as const;

export const createdAt = timestamp("created_at", INSTANT).notNull().defaultNow();
export const updatedAt = timestamp("updated_at", INSTANT).notNull().defaultNow();

/** Drizzle's own jsonb parses a stored string a second time, which turns `"1"` into a number. */
export const jsonb = customType<{ data: unknown; driverData: string }>({
  dataType: () => "jsonb",
  toDriver: (value) => JSON.stringify(value),
});
