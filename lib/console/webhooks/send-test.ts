import { randomUUID } from "node:crypto";
import { and, eq } from "drizzle-orm";
import { webhookDeliveries, webhooks } from "@/db/schema";
import type { Context } from "../base/context";
import { AppError } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import type { Outlet } from "../base/runtime";
import { attemptDelivery } from "./attempt";
import type { Delivery } from "./delivery";
import { newMessage } from "./enqueue";
import { lockWebhook, readWebhookRow, toDelivery } from "./rows";

/** One attempt, ahead of the queue and even when disabled, so that the admin sees the answer at once. */
export async function sendTest(ctx: Context, id: string, outlet: Outlet | undefined): Promise<Delivery> {
  requireRole(ctx.actor, "admin");
  const webhook = await readWebhookRow(ctx.db, id);
  if (!outlet) throw new AppError("conflict", "This console sends nothing: SANDBOX_AUDIT_WEBHOOKS is off.");
  const { name } = webhook;
  const message = newMessage("webhook.test", {
    page: `/senate/settings/webhooks/${webhook.id}`,
    data: { summary: `${ctx.actor.name} sent a test to the webhook ${name}.`, actor: ctx.actor.name },
  });
  const test = { id: randomUUID(), webhookId: webhook.id, message };
  // Before the request, so that none leaves the console unrecorded.
  await recordAction(ctx.db, ctx.actor, "webhook.tested", webhook, { name, delivery_id: test.id });
  const { attempt } = await attemptDelivery(outlet, webhook, test);

  return ctx.db.transaction(async (tx) => {
    await lockWebhook(tx, id);
    await tx
      .update(webhooks)
      .set({ lastAttempt: attempt })
      .where(and(eq(webhooks.id, webhook.id), eq(webhooks.url, webhook.url)));
    const status = attempt.result === "delivered" ? "delivered" : "failed";
    const [row] = await tx
      .insert(webhookDeliveries)
      .values({ ...test, status, attempts: [attempt] })
      .returning();
    if (!row) throw new Error("The test's delivery was not stored.");
    return toDelivery(row, webhook, outlet.origin);
  });
}
