import type { WebhookFormat } from "@/db/schema/values";
import type { Message } from "@/db/schema/webhook-message";
import { slackMessage } from "./slack";

export function bodyOf(message: Message, format: WebhookFormat, origin: string): string {
  const { type, timestamp, page, data } = message;
  const url = origin + page;
  return JSON.stringify(
    format === "slack" ? slackMessage(message, url) : { type, timestamp, data: { url, ...data } },
  );
}
