import { sql } from "drizzle-orm";
import {
  bigserial,
  boolean,
  index,
  integer,
  json,
  pgTable,
  text,
  timestamp,
  uuid,
} from "drizzle-orm/pg-core";
import type { DeliveryStatus, WebhookEvent, WebhookFormat } from "@/db/schema/values";
import type { Attempt, Message } from "@/db/schema/webhook-message";
import { createdAt, INSTANT, jsonb } from "./columns";

/** Compared with the database's clock. Rounded to a millisecond, "now" could lie in the future. */
const DEADLINE = { withTimezone: true } as const;

export const webhooks = pgTable("webhook", {
  id: uuid("id").primaryKey().defaultRandom(),
  name: text("name").notNull(),
  /** As secret as `secret`: whoever has a Slack URL can post to its channel. */
  url: text("url").notNull(),
  format: text("format").$type<WebhookFormat>().notNull(),
  events: text("events").array().$type<WebhookEvent[]>().notNull(),
  enabled: boolean("enabled").notNull(),
  allowInternal: boolean("allow_internal").notNull(),
  secret: text("secret").notNull(),
  /** Signs too until it expires, so that a receiver can change over without a gap. */
  oldSecret: text("old_secret"),
  oldSecretExpiresAt: timestamp("old_secret_expires_at", INSTANT),
  /** Names the attempt under way. Null when `held_until` is a pause that the receiver asked for. */
  claim: uuid("claim"),
  /** No replica starts an attempt before then. */
  heldUntil: timestamp("held_until", DEADLINE),
  lastAttempt: jsonb("last_attempt").$type<Attempt>(),
  createdAt,
});

/** Both the queue and the log. */
export const webhookDeliveries = pgTable(
  "webhook_delivery",
  {
    /** The `webhook-id` of every attempt. */
    id: uuid("id").primaryKey().defaultRandom(),
    position: bigserial("position", { mode: "number" }).notNull(),
    webhookId: uuid("webhook_id")
      .notNull()
      .references(() => webhooks.id, { onDelete: "cascade" }),
    /** Not jsonb, which would reorder the fields. */
    message: json("message").$type<Message>().notNull(),
    status: text("status").$type<DeliveryStatus>().notNull().default("pending"),
    /** Failures since it was queued or redelivered: its place in the retry schedule. */
    failures: integer("failures").notNull().default(0),
    /** The latest, oldest first. */
    attempts: jsonb("attempts")
      .$type<Attempt[]>()
      .notNull()
      .default(sql`'[]'`),
    dueAt: timestamp("due_at", DEADLINE)
      .notNull()
      .default(sql`clock_timestamp()`),
    createdAt,
  },
  (table) => [
    index("webhook_delivery_by_webhook").on(table.webhookId, table.position),
    index("webhook_delivery_pending")
      .on(table.webhookId, table.dueAt, table.position)
      .where(sql`status = 'pending'`),
    index("webhook_delivery_failed")
      .on(table.webhookId)
      .where(sql`status = 'failed'`),
  ],
);
