import { eq, sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { webhookDeliveries, webhooks } from "@/db/schema";
import type { DeliveryStatus } from "@/db/schema/values";
import { uuidSchema } from "@/lib/events/fields";
import { AppError } from "../base/errors";
import { bodyOf } from "./body";
import type { Delivery } from "./delivery";
import { maskUrl } from "./url";
import type { Webhook } from "./webhook";

export type WebhookRow = typeof webhooks.$inferSelect;
export type DeliveryRow = typeof webhookDeliveries.$inferSelect;

export const NOW = sql`clock_timestamp()`;
export const inSeconds = (seconds: number): SQL => sql`${NOW} + make_interval(secs => ${seconds})`;

async function findOne<Row>(id: string, read: (where: SQL) => Promise<Row[]>): Promise<Row> {
  const [found] = uuidSchema.safeParse(id).success ? await read(eq(webhooks.id, id)) : [];
  if (!found) throw new AppError("not_found", "There is no such webhook.");
  return found;
}

export function readWebhookRow(db: Queryable, id: string): Promise<WebhookRow> {
  return findOne(id, (where) => db.select().from(webhooks).where(where));
}

/** Whatever changes a webhook's deliveries takes this lock first. Adding one does not wait for it. */
export function lockWebhook(tx: Queryable, id: string): Promise<WebhookRow> {
  return findOne(id, (where) => tx.select().from(webhooks).where(where).for("no key update"));
}

export function readWebhook(db: Queryable, id: string): Promise<Webhook> {
  return findOne(id, (where) => readWebhooks(db, where));
}

const countOf = (status: DeliveryStatus): SQL<number> =>
  sql`(select count(*) from ${webhookDeliveries} where webhook_id = webhook.id and status = ${status})`.mapWith(
    Number,
  );

const ifAhead = (time: Date | null): string | null => (time && time > new Date() ? time.toISOString() : null);

/** Oldest first. */
export async function readWebhooks(db: Queryable, where?: SQL): Promise<Webhook[]> {
  const rows = await db
    .select({ row: webhooks, pending: countOf("pending"), failed: countOf("failed") })
    .from(webhooks)
    .where(where)
    .orderBy(webhooks.createdAt, webhooks.id);
  return rows.map(({ row, pending, failed }) => ({
    id: row.id,
    name: row.name,
    masked_url: maskUrl(row.url),
    format: row.format,
    events: row.events,
    enabled: row.enabled,
    allow_internal: row.allowInternal,
    old_secret_expires_at: ifAhead(row.oldSecretExpiresAt),
    paused_until: row.claim ? null : ifAhead(row.heldUntil),
    pending_deliveries: pending,
    failed_deliveries: failed,
    last_attempt: row.lastAttempt,
    created_at: row.createdAt.toISOString(),
  }));
}

export function toDelivery(row: DeliveryRow, webhook: WebhookRow, origin: string): Delivery {
  const pausedUntil = webhook.claim ? null : webhook.heldUntil;
  const next = pausedUntil && pausedUntil > row.dueAt ? pausedUntil : row.dueAt;
  return {
    id: row.id,
    type: row.message.type,
    summary: row.message.data.summary,
    status: row.status,
    body: bodyOf(row.message, webhook.format, origin),
    attempts: row.attempts,
    next_attempt_at: row.status === "pending" && webhook.enabled ? next.toISOString() : null,
    created_at: row.createdAt.toISOString(),
  };
}
