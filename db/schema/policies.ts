import { sql } from "drizzle-orm";
import {
  index,
  integer,
  pgTable,
  primaryKey,
  text,
  timestamp,
  unique,
  uniqueIndex,
  uuid,
} from "drizzle-orm/pg-core";
import type { Severity } from "@/lib/events/types";
import type { AllowanceKind, ExceptionStatus, Opening } from "@/lib/policy/exception";
import { createdAt, INSTANT, jsonb } from "./columns";

/** Rules in the database refuse any update or delete. A policy is its highest version. */
export const policyVersions = pgTable(
  "policy_version",
  {
    name: text("name").notNull(),
    /** Counts from 1, so the key settles which of two racing saves wins. */
    version: integer("version").notNull(),
    yaml: text("yaml").notNull(),
    hash: text("hash").notNull(),
    authorId: text("author_id").notNull(),
    authorName: text("author_name").notNull(),
    note: text("note"),
    /** `KEY=VALUE`. Jobs without that label get the newest version that has none. */
    onlyFor: text("only_for"),
    createdAt,
  },
  (table) => [primaryKey({ columns: [table.name, table.version] })],
);

export const assignments = pgTable(
  "policy_assignment",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    /** Empty means any. Nulls would not count as equal in the unique key before Postgres 15. */
    label: text("label").notNull(),
    host: text("host").notNull(),
    policyName: text("policy_name").notNull(),
    authorName: text("author_name").notNull(),
    createdAt,
  },
  (table) => [unique("policy_assignment_once").on(table.label, table.host)],
);

/** Not keyed by analysis, since one may hold for a whole policy. Ingest never touches it. */
export const exceptions = pgTable(
  "policy_exception",
  {
    id: uuid("id").primaryKey().defaultRandom(),
    policyName: text("policy_name").notNull(),
    scope: text("scope").$type<"analysis" | "policy">().notNull(),
    /** Where it was proposed. With the scope `analysis`, also the only one that it holds for. */
    analysisId: text("analysis_id").notNull(),
    /** It was proposed from a task or from a request for approval. */
    reviewId: uuid("review_id"),
    approvalId: uuid("approval_id"),
    kind: text("kind").$type<AllowanceKind>().notNull(),
    target: text("target").notNull(),
    /** The target that would have been enough, where the proposal asks for more. */
    narrowest: text("narrowest"),
    /** The severity of the violation that the exception allows. */
    causeSeverity: text("cause_severity").$type<Severity>(),
    /** The targets that the exception opens and that the policy rated high or critical at proposal time. */
    opens: jsonb("opens").$type<Opening[]>(),
    reason: text("reason"),
    expiresAt: timestamp("expires_at", INSTANT),
    status: text("status").$type<ExceptionStatus>().notNull().default("proposed"),
    proposedById: text("proposed_by_id").notNull(),
    proposedByName: text("proposed_by_name").notNull(),
    /** Who approved or declined it. */
    decidedByName: text("decided_by_name"),
    decidedAt: timestamp("decided_at", INSTANT),
    decisionNote: text("decision_note"),
    revokedByName: text("revoked_by_name"),
    revokedAt: timestamp("revoked_at", INSTANT),
    createdAt,
  },
  (table) => [
    index("policy_exception_by_policy").on(table.policyName, table.status),
    index("policy_exception_by_status").on(table.status, table.createdAt, table.id),
    index("policy_exception_by_review").on(table.reviewId),
    uniqueIndex("policy_exception_proposed_once")
      .on(table.reviewId, table.policyName, table.scope, table.kind, sql`md5(${table.target})`)
      .where(sql`status = 'proposed'`),
  ],
);
