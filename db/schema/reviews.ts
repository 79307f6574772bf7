import { sql } from "drizzle-orm";
import {
  bigserial,
  boolean,
  index,
  integer,
  pgTable,
  primaryKey,
  text,
  timestamp,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import type { ReviewStatus, Verdict } from "@/db/schema/values";
import type { StoredEvent } from "@/lib/events/stored";
import type { Severity } from "@/lib/events/types";
import { analyses } from "./analyses";
import { createdAt, INSTANT, jsonb, updatedAt } from "./columns";

export const reviews = pgTable(
  "review_task",
  {
    analysisId: text("analysis_id")
      .notNull()
      .references(() => analyses.id),
    id: uuid("id").notNull().defaultRandom(),
    runId: uuid("run_id").notNull(),
    severity: text("severity").$type<Severity>().notNull(),
    /** A copy of the worst violation, so that a list of tasks reads no events. A manual quarantine may have none. */
    cause: jsonb("cause").$type<StoredEvent>(),
    /** Equal for tasks with the same cause. See `causeKeyOf`. */
    causeKey: text("cause_key"),
    /** The task holds more than its cause, so it is never decided along with others. */
    mixed: boolean("mixed").notNull().default(false),
    /** Why a person quarantined the analysis. */
    reason: text("reason"),
    /** Rises whenever there is something new to judge. */
    revision: integer("revision").notNull().default(1),
    assigneeId: text("assignee_id"),
    assigneeName: text("assignee_name"),
    status: text("status").$type<ReviewStatus>().notNull().default("open"),
    verdict: text("verdict").$type<Verdict>(),
    note: text("note"),
    decidedBy: text("decided_by"),
    decidedAt: timestamp("decided_at", INSTANT),
    createdAt,
    updatedAt,
  },
  (table) => [
    primaryKey({ columns: [table.analysisId, table.id] }),
    uniqueIndex("review_task_one_open")
      .on(table.analysisId)
      .where(sql`status = 'open'`),
    index("review_task_by_id").on(table.id),
    index("review_task_by_time").on(table.createdAt, table.id),
    index("review_task_by_status").on(table.status, table.createdAt, table.id),
    index("review_task_by_cause").on(table.causeKey, table.decidedAt),
    index("review_task_by_decision").on(table.decidedAt, table.id),
  ],
);

/** Who did what. Rules in the database refuse any update or delete. */
export const actions = pgTable(
  "action_log",
  {
    /** Empty for an action that concerns no analysis, such as creating a token. */
    analysisId: text("analysis_id").notNull().default(""),
    id: bigserial("id", { mode: "number" }).notNull(),
    actorId: text("actor_id").notNull(),
    /** The name at the time, which outlives the user or token. */
    actorName: text("actor_name").notNull(),
    action: text("action").notNull(),
    subjectId: text("subject_id").notNull(),
    detail: jsonb("detail").$type<Record<string, unknown>>(),
    createdAt,
  },
  (table) => [
    primaryKey({ columns: [table.analysisId, table.id] }),
    index("action_log_by_subject").on(table.subjectId, table.id),
  ],
);
