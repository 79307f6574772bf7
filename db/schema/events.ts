import { sql, type SQL, type SQLWrapper } from "drizzle-orm";
import {
  bigint,
  bigserial,
  boolean,
  index,
  integer,
  numeric,
  pgTable,
  primaryKey,
  text,
  timestamp,
  uuid,
} from "drizzle-orm/pg-core";
import type { EventDetail, EventKind, RunMode, Severity } from "@/lib/events/types";
import { createdAt, INSTANT, jsonb } from "./columns";

/** Indexed in place of text that may be too long for an index. Texts can share one, so compare them as well. */
export const hashOf = (text: SQLWrapper | string): SQL => sql`hashtextextended(${text}, 0)`;

/** Append-only. It has no foreign key, which would cost a lookup a row: ingest writes the run first. */
export const events = pgTable(
  "sandbox_audit_event",
  {
    id: bigserial("id", { mode: "number" }).notNull(),
    seq: bigint("seq", { mode: "number" }).notNull(),
    batchId: bigint("batch_id", { mode: "number" }).notNull().default(0),
    count: bigint("count", { mode: "number" }).notNull().default(1),
    ts: timestamp("ts", INSTANT).notNull(),
    runId: uuid("run_id").notNull(),
    pid: integer("pid"),
    allowed: boolean("allowed").notNull(),
    blocked: boolean("blocked").notNull(),
    analysisId: text("analysis_id").notNull(),
    /** `host` and `mode` repeat the run's, so that their filters need no join. */
    host: text("host").notNull(),
    mode: text("mode").$type<RunMode>().notNull(),
    kind: text("kind").$type<EventKind>().notNull(),
    severity: text("severity").$type<Severity>().notNull(),
    pathOrAddr: text("path_or_addr").notNull(),
    rule: text("rule"),
    /** Lacks the fields stored in the next four columns. `detailOf` and `WHOLE_DETAIL` put them back. */
    rawDetail: jsonb("raw_detail").$type<EventDetail>(),
    /** A routine file event's `op`, `syscall`, `program` and `exists`, which take four times the room as JSON. */
    callOp: text("call_op"),
    callName: text("call_name"),
    callProgram: text("call_program"),
    callFound: boolean("call_found"),
  },
  (table) => [
    primaryKey({ columns: [table.analysisId, table.runId, table.seq] }),
    index("event_by_time").on(table.ts, table.id),
    // These indexes omit `id`, so events of the same millisecond share a key. Queries sort those few by `id`.
    index("event_by_analysis").on(table.analysisId, table.ts),
    index("event_by_run").on(table.runId, table.ts),
    index("event_by_host").on(table.host, table.ts),
    index("event_by_target").on(hashOf(table.pathOrAddr), table.ts),
    index("event_by_rule")
      .on(hashOf(table.rule), table.ts)
      .where(sql`rule is not null`),
    // The common values are left out: `event_by_time` finds a page of those at once.
    index("event_by_kind")
      .on(table.kind, table.ts)
      .where(sql`kind <> 'fs_read'`),
    index("event_by_severity")
      .on(table.severity, table.ts, table.id)
      .where(sql`severity <> 'info'`),
    index("event_blocked")
      .on(table.ts, table.id)
      .where(sql`blocked`),
    // A run's page and its line in a list find these without reading the run's file events. Naming `run_id`
    // keeps them from any query that is not about a run, for which the planner would read all of an analysis.
    index("event_of_run_by_kind")
      .on(table.analysisId, table.runId, table.kind, table.seq)
      .where(sql`run_id is not null and kind not in ('fs_read', 'fs_write')`),
    index("event_of_run_by_severity")
      .on(table.analysisId, table.runId, table.severity, table.seq)
      .where(sql`run_id is not null and severity <> 'info' and kind <> 'degradation'`),
    index("event_of_run_unblocked")
      .on(table.analysisId, table.runId, table.seq)
      .where(sql`not allowed and not blocked`),
  ],
);

/** Half of a SHA-256. A job that could make two targets collide here would hide one from search. */
export const digestOf = (text: SQLWrapper): SQL =>
  sql`encode(substr(sha256(convert_to(${text}, 'UTF8')), 1, 16), 'hex')::uuid`;

/**
 * Each distinct `path_or_addr` of an analysis, for search. Its trigram index is in
 * `db/search-index.ts`, because that needs an extension which a database may lack.
 */
export const targets = pgTable(
  "event_target",
  {
    digest: uuid("digest").notNull(),
    analysisId: text("analysis_id").notNull(),
    target: text("target").notNull(),
  },
  (table) => [primaryKey({ columns: [table.analysisId, table.digest] })],
);

/** One row for each ingest that stored events. The feed is these in order of `position`. */
export const batches = pgTable(
  "event_batch",
  {
    analysisId: text("analysis_id").notNull(),
    id: bigserial("id", { mode: "number" }).notNull(),
    runId: uuid("run_id").notNull(),
    firstSeq: bigint("first_seq", { mode: "number" }).notNull(),
    lastSeq: bigint("last_seq", { mode: "number" }).notNull(),
    /** Given only after the batch has committed, by the next reader of the feed. */
    position: bigint("position", { mode: "number" }),
    createdAt,
  },
  (table) => [
    primaryKey({ columns: [table.analysisId, table.id] }),
    index("event_batch_by_position").on(table.position),
  ],
);

/** A single row: the last position given to a batch. Ingest never touches it. */
export const feedHead = pgTable("feed_head", {
  id: boolean("id").primaryKey().default(true),
  position: bigint("position", { mode: "number" }).notNull(),
});

/** Sums of `count`. Each event is counted once at every width: minute, hour and day. */
export const rollups = pgTable(
  "event_rollup",
  {
    analysisId: text("analysis_id").notNull(),
    widthSeconds: integer("width_seconds").notNull(),
    bucket: timestamp("bucket", INSTANT).notNull(),
    host: text("host").notNull(),
    mode: text("mode").$type<RunMode>().notNull(),
    kind: text("kind").$type<EventKind>().notNull(),
    severity: text("severity").$type<Severity>().notNull(),
    blocked: boolean("blocked").notNull(),
    /** Numeric, so that no run of huge counts can overflow it and sink a batch. */
    count: numeric("count").notNull(),
  },
  (t) => [
    primaryKey({
      name: "event_rollup_pk",
      columns: [t.analysisId, t.widthSeconds, t.bucket, t.host, t.mode, t.kind, t.severity, t.blocked],
    }),
    index("event_rollup_by_time").on(t.widthSeconds, t.bucket),
  ],
);

/** Holds the place of an event that arrived but was invalid, so that its `seq` is not taken for a loss. */
export const rejectedEvents = pgTable(
  "rejected_event",
  {
    analysisId: text("analysis_id").notNull(),
    runId: uuid("run_id").notNull(),
    seq: bigint("seq", { mode: "number" }).notNull(),
    message: text("message").notNull(),
  },
  (table) => [primaryKey({ columns: [table.analysisId, table.runId, table.seq] })],
);
