import { unescape } from "node:querystring";
import { z } from "zod";

function faultOf(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text)) return "must start with https:// or http://";
  // The URL parser would drop or replace these, and so send to an address that nobody typed.
  if (/[\s\p{Cc}\p{Cs}]/u.test(text)) return "must not contain spaces or control characters";
  if (text.includes("…")) return "is the masked form. Give the whole URL";
  if (!URL.canParse(text) || new URL(text).port === "0") return "is not a valid URL";
  return undefined;
}

/** No message quotes the URL. */
export const webhookUrlSchema = z
  .string()
  .max(2000)
  .trim()
  .superRefine((text, context) => {
    const message = faultOf(text);
    if (message) context.addIssue({ code: "custom", message });
  });

export function maskUrl(text: string): string {
  const { origin, href } = new URL(text);
  return href === `${origin}/` ? origin : `${origin}/…`;
}

/** The `Authorization` header for a user and password in the URL. */
export function basicAuthorisation({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64")}`;
}

/** Shorter pieces of a URL are words such as `hooks`, and hiding them would garble a reply. */
const MIN_SECRET_LENGTH = 8;

/** Servers quote the request in their errors, as in `Cannot POST /services/…`. */
export function withoutUrl(reply: string, url: URL): string {
  const path = url.pathname + url.search;
  const pieces = [path, ...path.split(/[/?&=]/), url.username, url.password];
  return [...pieces, ...pieces.map((piece) => unescape(piece)), basicAuthorisation(url) ?? ""]
    .filter((piece) => piece.length >= MIN_SECRET_LENGTH)
    .reduce((text, piece) => text.replaceAll(piece, "…"), reply);
}
