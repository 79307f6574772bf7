import { randomBytes } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";

const FIXED = {
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  // One-time links carry their token in the URL.
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "permissions-policy": "camera=(), microphone=(), geolocation=(), payment=(), usb=()",
};

const YEAR_SECONDS = 365 * 24 * 60 * 60;

function contentSecurityPolicy(nonce: string): string {
  return [
    "default-src 'none'",
    `script-src 'nonce-${nonce}' 'strict-dynamic'`,
    `style-src 'self' 'nonce-${nonce}'`,
    // Virtual lists and plots are laid out by style attributes, which take no nonce and can load nothing.
    "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** Not done in a Next.js proxy, which would buffer every batch of events and miss the listener's own replies. */
export function addSecurityHeaders(
  request: IncomingMessage,
  response: ServerResponse,
  isHttps: boolean,
): void {
  const policy = contentSecurityPolicy(randomBytes(16).toString("base64"));
  // Next takes the nonce for its scripts from the request.
  request.headers["content-security-policy"] = policy;
  response.setHeader("content-security-policy", policy);
  for (const [name, value] of Object.entries(FIXED)) response.setHeader(name, value);
  if (isHttps) response.setHeader("strict-transport-security", `max-age=${YEAR_SECONDS}`);
}
