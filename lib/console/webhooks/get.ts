import { requireRole } from "@/lib/console/base/roles";
import type { Context } from "@/lib/console/base/context";
import { readWebhook } from "./rows";
import type { Webhook } from "./webhook";

export async function getWebhook(ctx: Context, id: string): Promise<Webhook> {
  requireRole(ctx.actor, "admin");
  return readWebhook(ctx.db, id);
}
