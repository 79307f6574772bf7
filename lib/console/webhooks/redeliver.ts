import { and, eq, gte, ne, sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import { webhookDeliveries } from "@/db/schema";
import { instantSchema, uuidSchema } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { requeue } from "./queue";
import { lockWebhook } from "./rows";

export const redeliveryRequestSchema = z.strictObject({ since: instantSchema.optional() });
export const redeliverySchema = z.object({ queued: z.int() });
export type Redelivery = z.infer<typeof redeliverySchema>;

/** Sends one delivery again under its own id, whatever became of it before. */
export async function redeliver(ctx: Context, id: string, deliveryId: string): Promise<Redelivery> {
  requireRole(ctx.actor, "admin");
  const redelivery = uuidSchema.safeParse(deliveryId).success
    ? await queueAgain(ctx, id, eq(webhookDeliveries.id, deliveryId), { delivery_id: deliveryId })
    : undefined;
  if (!redelivery?.queued) throw new AppError("not_found", "This webhook has no such delivery.");
  return redelivery;
}

/** After an outage, queues again every delivery that failed or awaits a retry, except test deliveries. */
export async function redeliverMissed(
  ctx: Context,
  id: string,
  input: z.input<typeof redeliveryRequestSchema>,
): Promise<Redelivery> {
  requireRole(ctx.actor, "admin");
  const { since } = parse(redeliveryRequestSchema, input);
  const missed = and(
    ne(webhookDeliveries.status, "delivered"),
    sql`${webhookDeliveries.message} ->> 'type' <> 'webhook.test'`,
    since === undefined ? undefined : gte(webhookDeliveries.createdAt, new Date(since)),
  );
  return queueAgain(ctx, id, missed, { since });
}

function queueAgain(
  { db, actor }: Context,
  id: string,
  which: SQL | undefined,
  detail: Record<string, unknown>,
): Promise<Redelivery> {
  return db.transaction(async (tx) => {
    const webhook = await lockWebhook(tx, id);
    if (!webhook.enabled) throw new AppError("conflict", "This webhook is disabled. Enable it first.");
    const queued = await requeue(tx, webhook.id, which);
    if (queued > 0) {
      await recordAction(tx, actor, "webhook.redelivered", webhook, {
        name: webhook.name,
        queued,
        ...detail,
      });
    }
    return { queued };
  });
}
