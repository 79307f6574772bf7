import { randomUUID } from "node:crypto";
import { sql } from "drizzle-orm";
import type { z } from "zod";
import { webhooks } from "@/db/schema";
import { WEBHOOK_EVENTS } from "@/db/schema/values";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { refuseInternalLiteral } from "./destination";
import { readWebhook } from "./rows";
import { newSigningSecret } from "./signing";
import { settingsSchema, type WebhookWithSecret } from "./webhook";

/** Limited because each webhook adds an insert to the transaction of every event that it subscribes to. */
const MAX_WEBHOOKS = 50;

const { format, events, enabled, allow_internal } = settingsSchema.shape;
export const newWebhookSchema = settingsSchema.extend({
  format: format.default("standard"),
  events: events.default([...WEBHOOK_EVENTS]),
  enabled: enabled.default(true),
  allow_internal: allow_internal.default(false),
});

/** The reply is the only place where the secret ever appears. */
export async function createWebhook(
  ctx: Context,
  input: z.input<typeof newWebhookSchema>,
): Promise<WebhookWithSecret> {
  requireRole(ctx.actor, "admin");
  const { url, ...settings } = parse(newWebhookSchema, input);
  const allowInternal = settings.allow_internal;
  refuseInternalLiteral({ url: new URL(url), allowInternal });
  const [id, secret] = [randomUUID(), newSigningSecret()];
  return ctx.db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('sandbox-audit webhooks'))`);
    if ((await tx.$count(webhooks)) >= MAX_WEBHOOKS) {
      throw new AppError("conflict", `A console can have ${MAX_WEBHOOKS} webhooks. Remove one first.`);
    }
    await tx.insert(webhooks).values({ ...settings, id, url, allowInternal, secret });
    await recordAction(tx, ctx.actor, "webhook.created", { id }, settings);
    return { ...(await readWebhook(tx, id)), secret };
  });
}
