import { sql } from "drizzle-orm";
import { boolean, index, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import { analyses } from "./analyses";
import { jsonb } from "./columns";

/** A row is trusted only if its signature verifies. The signing key is never stored in the database. */
export const seals = pgTable(
  "run_seal",
  {
    analysisId: text("analysis_id")
      .notNull()
      .references(() => analyses.id),
    runId: uuid("run_id").notNull(),
    /** The statement is then only the console's note that the run is to be sealed. */
    isDue: boolean("is_due").notNull(),
    statement: jsonb("statement").notNull(),
    keyId: text("key_id").notNull(),
    signature: text("signature").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.analysisId, table.runId] }),
    index("run_seal_due")
      .on(table.keyId)
      .where(sql`is_due`),
  ],
);
