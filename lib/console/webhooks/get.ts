import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { readWebhook } from "./rows";
import type { Webhook } from "./webhook";

export async function getWebhook(ctx: Context, id: string): Promise<Webhook> {
  requireRole(ctx.actor, "admin");
  return readWebhook(ctx.db, id);
}
