import type { Message } from "@/db/schema/webhook-message";
import { visible } from "@/lib/text/visible";
import { clip } from "./clip";

// Slack refuses a whole message when a section's text passes 3,000 characters, or a field 2,000.
const MAX_SUMMARY_LENGTH = 3000;
const MAX_FIELD_LENGTH = 500;

const WORDS: Record<Message["type"], { title: string; link: string }> = {
  "analysis.quarantined": { title: "Analysis quarantined", link: "Open the review task" },
  "review.decided": { title: "Verdict given", link: "Open the review task" },
  "exception.approved": { title: "Exception approved", link: "Open the exception" },
  "run.incomplete": { title: "Run incomplete", link: "Open the run" },
  "approval.requested": { title: "A job waits for approval", link: "Answer it" },
  "webhook.test": { title: "Test from Sandbox Audit", link: "Open the webhook" },
};

const escape = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** The only way in which the text of a job or a person enters a message. */
function plainText(text: string, limit: number): object {
  // A chat client may make a link of any URL that it sees.
  const inert = escape(visible(text).replaceAll("://", "[:]//"));
  return { type: "plain_text", text: clip(inert, limit).replace(/&[a-z]*…$/, "…"), emoji: false };
}

export function slackMessage({ type, data }: Message, pageUrl: string): object {
  const { summary, review, exception, run } = data;
  const { title, link } = WORDS[type];
  const facts = {
    Severity: review?.severity,
    Host: run?.host,
    Command: run?.command,
    Reason: exception?.reason,
    Note: review?.note ?? exception?.note,
  };
  const fields = Object.entries(facts).flatMap(([name, value]) =>
    value ? plainText(`${name}: ${value}`, MAX_FIELD_LENGTH) : [],
  );
  const pageLink = `<${escape(pageUrl)}|${link}>`;
  return {
    // Notifications show this, as do servers that know no blocks. It is markup, so it holds only our own words.
    text: `${title}${review ? ` (${review.verdict?.replace("_", " ") ?? review.severity})` : ""}. ${pageLink}`,
    blocks: [
      { type: "header", text: plainText(title, MAX_FIELD_LENGTH) },
      { type: "section", text: plainText(summary, MAX_SUMMARY_LENGTH), ...(fields.length > 0 && { fields }) },
      { type: "section", text: { type: "mrkdwn", text: pageLink, verbatim: true } },
    ],
    unfurl_links: false,
    unfurl_media: false,
  };
}
