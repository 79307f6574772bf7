import { and, arrayContains, eq } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { webhookDeliveries, webhooks } from "@/db/schema";
import type { WebhookEvent } from "@/db/schema/values";
import type { Message } from "@/db/schema/webhook-message";
import { visible } from "@/lib/text/visible";
import { clip } from "./clip";

const MAX_TEXT_LENGTH = 2000;

type Content = Pick<Message, "page" | "data">;

/** A job chooses the length of its paths and its command, so every text is cut. */
export function newMessage(type: Message["type"], { page, data }: Content): Message {
  const clipped = JSON.stringify({ ...data, summary: visible(data.summary) }, (_key, value: unknown) =>
    typeof value === "string" ? clip(value, MAX_TEXT_LENGTH) : value,
  );
  return { type, timestamp: new Date().toISOString(), page, data: JSON.parse(clipped) };
}

/** Call it in the transaction that makes the change. `describe` runs only if a webhook wants the event. */
export async function enqueue(
  tx: Queryable,
  type: WebhookEvent,
  describe: () => Promise<Content>,
): Promise<void> {
  const listeners = await tx
    .select({ webhookId: webhooks.id })
    .from(webhooks)
    .where(and(eq(webhooks.enabled, true), arrayContains(webhooks.events, [type])))
    // A webhook that was removed before the insert would fail it, and the caller's change with it.
    .for("key share");
  if (listeners.length === 0) return;
  const message = newMessage(type, await describe());
  await tx.insert(webhookDeliveries).values(listeners.map(({ webhookId }) => ({ webhookId, message })));
}
