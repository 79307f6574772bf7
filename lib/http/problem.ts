import { STATUS_CODES } from "node:http";
import { isOutage, rootCause } from "@/db/failures";
import { AppError, type ErrorCode } from "@/lib/errors";
import { PolicyError } from "@/lib/policy/error";

const STATUS: Record<ErrorCode | "internal", number> = {
  bad_request: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  conflict: 409,
  too_large: 413,
  invalid: 422,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
};

/** An RFC 9457 problem document. */
export function problem(
  code: keyof typeof STATUS,
  detail: string,
  extraHeaders?: Record<string, string>,
  extraMembers?: Record<string, unknown>,
): Response {
  const status = STATUS[code];
  const headers = new Headers({
    "content-type": "application/problem+json",
    "cache-control": "no-store",
    ...extraHeaders,
  });
  if (code === "unauthenticated") headers.set("www-authenticate", "Bearer");
  if (code === "unavailable") headers.set("retry-after", "2");
  return Response.json(
    { type: "about:blank", title: STATUS_CODES[status], status, detail, code, ...extraMembers },
    { status, headers },
  );
}

/** Only the words of an AppError or a PolicyError reach the client. Anything else goes to the log. */
export function problemFor(error: unknown): Response {
  if (error instanceof AppError) {
    const wait = error.retryAfterSeconds;
    return problem(error.code, error.message, wait ? { "retry-after": String(wait) } : undefined);
  }
  if (error instanceof PolicyError)
    return problem("invalid", error.message, undefined, { issues: error.issues });
  if (isOutage(error)) {
    console.error(`sandbox-audit: the database is unavailable: ${rootCause(error)}`);
    return problem("unavailable", "The database is unavailable. Try again shortly.");
  }
  console.error("sandbox-audit: a request failed:", rootCause(error));
  return problem("internal", "The console failed to answer. Its log has the cause.");
}
