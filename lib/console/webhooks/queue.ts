/**
 * A replica claims a whole webhook for one attempt, so a receiver gets one request at a time however
 * many replicas there are. A claim is a time in the webhook's row: no lock is held while the receiver
 * answers, and the claim of a replica that died simply runs out.
 */
import { randomUUID } from "node:crypto";
import { and, eq, exists, isNull, lte, sql, type SQL } from "drizzle-orm";
import type { Database, Queryable } from "@/db/client";
import { webhookDeliveries, webhooks } from "@/db/schema";
import { log } from "../base/log";
import { recordAction } from "../base/record-action";
import { SYSTEM_ACTOR } from "../base/roles";
import { ATTEMPT_TIMEOUT_MS, type Outcome } from "./attempt";
import { inSeconds, NOW, type DeliveryRow, type WebhookRow } from "./rows";
import { retrySeconds } from "./schedule";

const CLAIM_SECONDS = (2 * ATTEMPT_TIMEOUT_MS) / 1000;
const MAX_KEPT_ATTEMPTS = 20;
const GONE = 410;

export interface Claim {
  token: string;
  webhook: WebhookRow;
  delivery: DeliveryRow;
}

// Unlike the clock, `now()` holds still during a statement, so an index can serve it.
const isDue = and(eq(webhookDeliveries.status, "pending"), lte(webhookDeliveries.dueAt, sql`now()`));

function isReady(db: Queryable): SQL | undefined {
  const due = db
    .select({ id: webhookDeliveries.id })
    .from(webhookDeliveries)
    .where(and(eq(webhookDeliveries.webhookId, webhooks.id), isDue));
  return and(eq(webhooks.enabled, true), sql`coalesce(${webhooks.heldUntil} <= ${NOW}, true)`, exists(due));
}

export async function findReadyWebhooks(db: Database): Promise<string[]> {
  const ready = await db.select({ id: webhooks.id }).from(webhooks).where(isReady(db));
  return ready.map(({ id }) => id);
}

/** The delivery that has been due longest, unless the webhook has none or is held. */
export function claimNext(db: Database, webhookId: string): Promise<Claim | undefined> {
  return db.transaction(async (tx) => {
    const token = randomUUID();
    const [webhook] = await tx
      .update(webhooks)
      .set({ claim: token, heldUntil: inSeconds(CLAIM_SECONDS) })
      .where(and(eq(webhooks.id, webhookId), isReady(tx)))
      .returning();
    if (!webhook) return undefined;
    const [delivery] = await tx
      .select()
      .from(webhookDeliveries)
      .where(and(eq(webhookDeliveries.webhookId, webhookId), isDue))
      .orderBy(webhookDeliveries.dueAt, webhookDeliveries.position)
      .limit(1);
    if (delivery) return { token, webhook, delivery };
    await release(tx, { token, webhook });
    return undefined;
  });
}

/** Does nothing once the claim has passed to another replica. */
export async function release(
  db: Queryable,
  { token, webhook }: Pick<Claim, "token" | "webhook">,
  pauseSeconds = 0,
): Promise<void> {
  await db
    .update(webhooks)
    .set({ claim: null, heldUntil: pauseSeconds > 0 ? inSeconds(pauseSeconds) : null })
    .where(and(eq(webhooks.id, webhook.id), eq(webhooks.claim, token)));
}

export async function recordOutcome(db: Database, claim: Claim, outcome: Outcome): Promise<void> {
  const { attempt, pauseSeconds } = outcome;
  const { gaveUp, disabled } = await db.transaction(async (tx) => {
    const isThisWebhook = eq(webhooks.id, claim.webhook.id);
    const [webhook] = await tx
      .update(webhooks)
      .set({ lastAttempt: attempt })
      .where(isThisWebhook)
      .returning();
    if (!webhook) return {};
    // What the receiver at an old URL said has no bearing on the new one.
    const isCurrent = webhook.url === claim.webhook.url;
    await release(tx, claim, isCurrent ? pauseSeconds : 0);

    const disabled = attempt.status === GONE && isCurrent && webhook.enabled;
    if (disabled) {
      await tx.update(webhooks).set({ enabled: false }).where(isThisWebhook);
      const detail = { name: webhook.name, enabled: false, status: GONE };
      await recordAction(tx, SYSTEM_ACTOR, "webhook.changed", webhook, detail);
    }
    return { gaveUp: await advance(tx, claim.delivery.id, outcome), disabled };
  });
  const fields = { webhook: claim.webhook.id, delivery: claim.delivery.id };
  if (gaveUp) log.error(fields, "A webhook delivery has failed for the last time");
  if (disabled) log.error(fields, "A webhook was disabled, because its receiver answered 410 Gone");
}

/** Logs the attempt and sets the next. Gives whether the retries are used up. */
async function advance(tx: Queryable, id: string, { attempt }: Outcome): Promise<boolean> {
  const isThisDelivery = eq(webhookDeliveries.id, id);
  // Read again, since it may have been redelivered or settled in the meantime.
  const [row] = await tx.select().from(webhookDeliveries).where(isThisDelivery);
  if (!row) return false;
  const update = tx.update(webhookDeliveries);
  const attempts = [...row.attempts, attempt].slice(-MAX_KEPT_ATTEMPTS);
  const isDelivered = attempt.result === "delivered";
  if (isDelivered || row.status !== "pending") {
    await update.set({ attempts, status: isDelivered ? "delivered" : row.status }).where(isThisDelivery);
    return false;
  }
  const failures = row.failures + 1;
  const wait = retrySeconds(failures);
  const next = wait === undefined ? { status: "failed" as const } : { dueAt: inSeconds(wait) };
  await update.set({ attempts, failures, ...next }).where(isThisDelivery);
  return wait === undefined;
}

/** Makes these deliveries due now, with all their retries before them. The caller holds the webhook's lock. */
export async function requeue(tx: Queryable, webhookId: string, which: SQL | undefined): Promise<number> {
  await tx
    .update(webhooks)
    .set({ heldUntil: null })
    .where(and(eq(webhooks.id, webhookId), isNull(webhooks.claim)));
  const { rowCount } = await tx
    .update(webhookDeliveries)
    // One time for all of them, so that they go in the order in which they happened.
    .set({ status: "pending", failures: 0, dueAt: sql`now()` })
    .where(and(eq(webhookDeliveries.webhookId, webhookId), which));
  return rowCount ?? 0;
}
