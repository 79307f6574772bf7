import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  index,
  integer,
  pgTable,
  primaryKey,
  text,
  timestamp,
  uuid,
} from "drizzle-orm/pg-core";
import type { IncompleteReason } from "@/db/schema/values";
import type {
  AnalysisStatus,
  EntryScript,
  RunChanges,
  RunMode,
  RunOutcome,
  RunResources,
  Severity,
} from "@/lib/events/types";
import type { RunFacts } from "@/lib/policy/context";
import type { PolicyException } from "@/lib/policy/exception";
import type { PolicySource } from "@/lib/policy/names";
import { createdAt, INSTANT, jsonb, updatedAt } from "./columns";

/** Every write to an analysis's runs, events or reviews locks its row here first. */
export const analyses = pgTable(
  "analysis",
  {
    id: text("id").primaryKey(),
    status: text("status").$type<AnalysisStatus>().notNull().default("active"),
    createdAt,
    updatedAt,
  },
  (table) => [
    index("analysis_by_time").on(table.createdAt, table.id),
    index("analysis_by_status").on(table.status),
  ],
);

export const runs = pgTable(
  "run",
  {
    analysisId: text("analysis_id")
      .notNull()
      .references(() => analyses.id),
    id: uuid("id").notNull(),
    /** The token or user that sent the first batch. No other may add to the run until it is revoked. */
    senderId: text("sender_id").notNull(),
    command: jsonb("command").$type<string[]>().notNull(),
    host: text("host").notNull(),
    mode: text("mode").$type<RunMode>().notNull(),
    labels: jsonb("labels").$type<Record<string, string>>(),
    isolation: text("isolation"),
    home: text("home"),
    scratch: text("scratch"),
    collectorVersion: text("collector_version"),
    policyName: text("policy_name"),
    /** Null when the sender did not say. */
    policySource: text("policy_source").$type<PolicySource>(),
    policyVersion: integer("policy_version"),
    /** The label and host by which the run was assigned its policy, in words. */
    policyAssignment: text("policy_assignment"),
    policyHash: text("policy_hash"),
    policyDigest: text("policy_digest"),
    quarantineAt: text("quarantine_at").$type<Severity>(),
    startedAt: timestamp("started_at", INSTANT).notNull(),
    finishedAt: timestamp("finished_at", INSTANT),
    cutShort: boolean("cut_short"),
    exitCode: integer("exit_code"),
    outcome: text("outcome").$type<RunOutcome>(),
    resources: jsonb("resources").$type<RunResources>(),
    lastSeq: bigint("last_seq", { mode: "number" }),
    /** Stored rows, not the sum of their counts. */
    eventCount: bigint("event_count", { mode: "number" }).notNull().default(0),
    /** The task that covers this run's violation. Once it is set, the run never quarantines again. */
    reviewId: uuid("review_id"),
    /** Why its record is not whole. Only `settleCompleteness` writes this and the next two. */
    incomplete: text("incomplete").$type<IncompleteReason>(),
    /** When `incomplete` last changed. */
    markedAt: timestamp("marked_at", INSTANT),
    /** When a gap was first seen in a run that was still going. */
    gapSeenAt: timestamp("gap_seen_at", INSTANT),
    createdAt,
    /** The last batch or heartbeat. Not indexed, which keeps that frequent write cheap. */
    updatedAt,
  },
  (table) => [
    primaryKey({ columns: [table.analysisId, table.id] }),
    index("run_by_id").on(table.id),
    index("run_by_time").on(table.startedAt, table.id),
    index("run_by_analysis").on(table.analysisId, table.startedAt, table.id),
    index("run_by_policy").on(table.policyName, table.startedAt, table.id),
    index("run_by_host").on(table.host, table.createdAt),
    index("run_by_arrival").on(table.createdAt),
    index("run_dry")
      .on(table.startedAt, table.id)
      .where(sql`mode = 'dry-run'`),
    index("run_unfinished")
      .on(table.host)
      .where(sql`finished_at is null`),
    index("run_by_label").using("gin", table.labels.op("jsonb_path_ops")),
  ],
);

/** Policy YAML, once per analysis: a row shared between analyses would make their ingests wait on each other. */
export const policyTexts = pgTable(
  "run_policy_text",
  {
    analysisId: text("analysis_id")
      .notNull()
      .references(() => analyses.id),
    /** Computed by the console, so a sender cannot plant text under another policy's hash. */
    digest: text("digest").notNull(),
    yaml: text("yaml").notNull(),
  },
  (table) => [primaryKey({ columns: [table.analysisId, table.digest] })],
);

/** A run's large texts, apart from its row so that no list or heartbeat touches them. */
export const runCaptures = pgTable(
  "run_capture",
  {
    analysisId: text("analysis_id")
      .notNull()
      .references(() => analyses.id),
    runId: uuid("run_id").notNull(),
    entryScript: jsonb("entry_script").$type<EntryScript>(),
    outputTail: text("output_tail"),
    changes: jsonb("changes").$type<RunChanges>(),
    facts: jsonb("facts").$type<RunFacts>(),
    /** Those that the run was under. */
    exceptions: jsonb("exceptions").$type<PolicyException[]>(),
  },
  (table) => [primaryKey({ columns: [table.analysisId, table.runId] })],
);

/** A run that retention has removed, for as long as some of its events are still to be deleted. */
export const runRemovals = pgTable(
  "run_removal",
  {
    analysisId: text("analysis_id")
      .notNull()
      .references(() => analyses.id),
    runId: uuid("run_id").notNull(),
  },
  (table) => [primaryKey({ columns: [table.analysisId, table.runId] })],
);
