import { and, desc, eq, lt } from "drizzle-orm";
import { z } from "zod";
import { webhookDeliveries } from "@/db/schema";
import { DELIVERY_STATUSES } from "@/db/schema/values";
import { pageFields } from "@/lib/events/fields";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { decodeCursor, encodeCursor } from "../base/paging";
import { requireRole } from "../base/roles";
import { deliverySchema } from "./delivery";
import { readWebhookRow, toDelivery } from "./rows";

export const deliveryQuerySchema = z.object({ status: z.enum(DELIVERY_STATUSES).optional(), ...pageFields });
export const deliveryPageSchema = z.object({
  deliveries: z.array(deliverySchema),
  next_cursor: z.string().nullable(),
});

/** Newest first. */
export async function listDeliveries(
  ctx: Context,
  id: string,
  query: unknown,
  origin: string,
): Promise<z.infer<typeof deliveryPageSchema>> {
  requireRole(ctx.actor, "admin");
  const { status, limit, cursor } = parse(deliveryQuerySchema, query, "bad_request");
  const webhook = await readWebhookRow(ctx.db, id);
  const [before] = cursor === undefined ? [] : decodeCursor(cursor, z.tuple([z.int()]));
  const rows = await ctx.db
    .select()
    .from(webhookDeliveries)
    .where(
      and(
        eq(webhookDeliveries.webhookId, webhook.id),
        status && eq(webhookDeliveries.status, status),
        before === undefined ? undefined : lt(webhookDeliveries.position, before),
      ),
    )
    .orderBy(desc(webhookDeliveries.position))
    .limit(limit + 1);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    deliveries: rows.slice(0, limit).map((row) => toDelivery(row, webhook, origin)),
    next_cursor: last ? encodeCursor([last.position]) : null,
  };
}
