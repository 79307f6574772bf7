import { eq } from "drizzle-orm";
import { z } from "zod";
import { webhooks } from "@/db/schema";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { inSeconds, lockWebhook, readWebhook } from "./rows";
import { newSigningSecret } from "./signing";
import type { WebhookWithSecret } from "./webhook";

export const secretRequestSchema = z.strictObject({
  /** How long the replaced secret goes on signing beside the new one. */
  overlap_hours: z.int().min(0).max(168).default(24),
});

export async function replaceSecret(
  ctx: Context,
  id: string,
  input: z.input<typeof secretRequestSchema>,
): Promise<WebhookWithSecret> {
  requireRole(ctx.actor, "admin");
  const { overlap_hours } = parse(secretRequestSchema, input);
  const secret = newSigningSecret();
  return ctx.db.transaction(async (tx) => {
    const row = await lockWebhook(tx, id);
    const old =
      overlap_hours > 0
        ? { oldSecret: row.secret, oldSecretExpiresAt: inSeconds(overlap_hours * 3600) }
        : { oldSecret: null, oldSecretExpiresAt: null };
    await tx
      .update(webhooks)
      .set({ secret, ...old })
      .where(eq(webhooks.id, row.id));
    await recordAction(tx, ctx.actor, "webhook.secret_replaced", row, { name: row.name, overlap_hours });
    return { ...(await readWebhook(tx, id)), secret };
  });
}
