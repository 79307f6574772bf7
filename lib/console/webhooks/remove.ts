import { eq } from "drizzle-orm";
import { webhooks } from "@/db/schema";
import type { Context } from "../base/context";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { lockWebhook, readWebhook } from "./rows";
import type { Webhook } from "./webhook";

/** Its log and whatever is still waiting go with it. */
export async function removeWebhook(ctx: Context, id: string): Promise<Webhook> {
  requireRole(ctx.actor, "admin");
  return ctx.db.transaction(async (tx) => {
    await lockWebhook(tx, id);
    const webhook = await readWebhook(tx, id);
    await tx.delete(webhooks).where(eq(webhooks.id, webhook.id));
    const { name, pending_deliveries } = webhook;
    await recordAction(tx, ctx.actor, "webhook.removed", webhook, { name, pending_deliveries });
    return webhook;
  });
}
