import type { Message } from "./message";
import { slackMessage } from "./slack";
import type { WebhookFormat } from "./webhook";

export function bodyOf(message: Message, format: WebhookFormat, origin: string): string {
  const { type, timestamp, page, data } = message;
  const url = origin + page;
  return JSON.stringify(
    format === "slack" ? slackMessage(message, url) : { type, timestamp, data: { url, ...data } },
  );
}
