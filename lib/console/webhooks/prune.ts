import { and, desc, eq, inArray, lt, ne, or, type SQL } from "drizzle-orm";
import type { Database, Queryable } from "@/db/client";
import { webhookDeliveries, webhooks } from "@/db/schema";
import type { DeliveryStatus } from "@/db/schema/values";
import type { JobContext } from "../base/job-runner";
import { log } from "../base/log";
import { inSeconds } from "./rows";

const KEPT_DAYS = 30;
/** For each webhook. Failures have room of their own, so that successes never push out what is still to be redelivered. */
const MAX_KEPT = { delivered: 1000, failed: 10_000 };
const ROWS_PER_STEP = 1000;

const { id, webhookId, status, position, createdAt, dueAt } = webhookDeliveries;
const longAgo = inSeconds(-KEPT_DAYS * 86_400);
const isOld = or(
  and(ne(status, "pending"), lt(createdAt, longAgo)),
  and(eq(status, "pending"), lt(dueAt, longAgo)),
);

export async function pruneDeliveries({ db, signal }: JobContext): Promise<void> {
  for (const webhook of await db.select({ id: webhooks.id }).from(webhooks)) {
    let removed = ROWS_PER_STEP;
    while (removed === ROWS_PER_STEP && !signal.aborted) removed = await pruneSome(db, webhook.id);
  }
}

function isSurplus(tx: Queryable, webhook: string, kind: keyof typeof MAX_KEPT): SQL | undefined {
  const oldestKept = tx
    .select({ position })
    .from(webhookDeliveries)
    .where(and(eq(webhookId, webhook), eq(status, kind)))
    .orderBy(desc(position))
    .offset(MAX_KEPT[kind] - 1)
    .limit(1);
  return and(eq(status, kind), lt(position, oldestKept));
}

async function pruneSome(db: Database, webhook: string): Promise<number> {
  const removed: { status: DeliveryStatus }[] = await db.transaction(async (tx) => {
    await tx.select({ id: webhooks.id }).from(webhooks).where(eq(webhooks.id, webhook)).for("no key update");
    const isUnwanted = or(isOld, isSurplus(tx, webhook, "delivered"), isSurplus(tx, webhook, "failed"));
    const unwanted = tx
      .select({ id })
      .from(webhookDeliveries)
      .where(and(eq(webhookId, webhook), isUnwanted))
      .limit(ROWS_PER_STEP);
    return tx.delete(webhookDeliveries).where(inArray(id, unwanted)).returning({ status });
  });
  const count = removed.filter((row) => row.status === "pending").length;
  if (count > 0) log.warn({ webhook, count }, `Deliveries that were ${KEPT_DAYS} days overdue were dropped`);
  return removed.length;
}
