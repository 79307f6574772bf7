import { isDeepStrictEqual } from "node:util";
import { eq } from "drizzle-orm";
import type { z } from "zod";
import { webhookDeliveries, webhooks } from "@/db/schema";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { refuseInternalLiteral } from "./destination";
import { requeue } from "./queue";
import { lockWebhook, readWebhook } from "./rows";
import { settingsSchema, type Webhook } from "./webhook";

export const webhookChangeSchema = settingsSchema.partial();
type Change = z.output<typeof webhookChangeSchema>;

/** Deliveries that are waiting follow the new settings. */
export async function changeWebhook(
  ctx: Context,
  id: string,
  input: z.input<typeof webhookChangeSchema>,
): Promise<Webhook> {
  requireRole(ctx.actor, "admin");
  const asked = parse(webhookChangeSchema, input);
  return ctx.db.transaction(async (tx) => {
    const row = await lockWebhook(tx, id);
    const { url, ...changes } = differences({ ...row, allow_internal: row.allowInternal }, asked);
    if (!url && Object.keys(changes).length === 0) return readWebhook(tx, id);

    const allowInternal = changes.allow_internal ?? row.allowInternal;
    // Taking the permission away always works, so that an admin can never be kept from closing it.
    if (url) refuseInternalLiteral({ url: new URL(url), allowInternal });
    await tx
      .update(webhooks)
      .set({ ...changes, url, allowInternal, ...(url && { lastAttempt: null }) })
      .where(eq(webhooks.id, row.id));
    const mayCureFailures = url || changes.format || changes.enabled || changes.allow_internal;
    if (mayCureFailures) await requeue(tx, row.id, eq(webhookDeliveries.status, "pending"));

    const detail = { name: row.name, ...changes, ...(url && { url_changed: true }) };
    await recordAction(tx, ctx.actor, "webhook.changed", row, detail);
    return readWebhook(tx, id);
  });
}

function differences(current: Required<Change>, asked: Change): Change {
  const changed = Object.entries(asked).filter(
    ([name, value]) => value !== undefined && !isDeepStrictEqual(value, current[name as keyof Change]),
  );
  return Object.fromEntries(changed);
}
