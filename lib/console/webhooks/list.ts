import { z } from "zod";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { readWebhooks } from "./rows";
import { webhookSchema } from "./webhook";

export const webhookListSchema = z.object({ webhooks: z.array(webhookSchema) });

export async function listWebhooks(ctx: Context): Promise<z.infer<typeof webhookListSchema>> {
  requireRole(ctx.actor, "admin");
  return { webhooks: await readWebhooks(ctx.db) };
}
