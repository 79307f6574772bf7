import { sql } from "drizzle-orm";
import { index, integer, pgTable, primaryKey, text, timestamp, uuid } from "drizzle-orm/pg-core";
import type { Describable } from "@/lib/events/describe";
import type { ApprovalDecision, ApprovalStatus } from "@/lib/policy/approval";
import type { AskKind } from "@/lib/policy/document";
import { createdAt, INSTANT, jsonb } from "./columns";

/** A request to allow what a job waits for. It can arrive before its run does, so it names its job itself. */
export const approvals = pgTable(
  "approval",
  {
    analysisId: text("analysis_id").notNull(),
    id: uuid("id").notNull(),
    runId: uuid("run_id").notNull(),
    /** The collector's token or user. No other collector may see or withdraw it. */
    senderId: text("sender_id").notNull(),
    host: text("host").notNull(),
    command: jsonb("command").$type<string[]>().notNull(),
    kind: text("kind").$type<AskKind>().notNull(),
    op: text("op"),
    targets: jsonb("targets").$type<string[]>().notNull(),
    address: text("address"),
    pid: integer("pid"),
    program: text("program"),
    argv: jsonb("argv").$type<string[]>(),
    leadUp: jsonb("lead_up").$type<Describable[]>().notNull(),
    /** One that is `pending` past `expires_at` counts as expired. */
    status: text("status").$type<ApprovalStatus>().notNull().default("pending"),
    decision: text("decision").$type<ApprovalDecision>(),
    note: text("note"),
    decidedBy: text("decided_by"),
    decidedAt: timestamp("decided_at", INSTANT),
    expiresAt: timestamp("expires_at", INSTANT).notNull(),
    createdAt,
  },
  (table) => [
    primaryKey({ columns: [table.analysisId, table.id] }),
    index("approval_by_id").on(table.id),
    index("approval_by_run").on(table.runId),
    index("approval_by_time").on(table.createdAt, table.id),
    index("approval_pending")
      .on(table.expiresAt)
      .where(sql`status = 'pending'`),
  ],
);
