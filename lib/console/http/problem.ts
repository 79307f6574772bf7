import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { isOutage, isOutOfSpace } from "@/db/failures";
import { PolicyError } from "@/lib/policy/parse/error";
import { DISK_IS_FULL } from "../base/disk";
import { AppError, type ErrorCode } from "../base/errors";
import { log } from "../base/log";
import { noteRequest } from "../base/request-notes";
import { databaseDisk } from "../base/runtime";

const STATUS: Record<ErrorCode | "internal", number> = {
  bad_request: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  method_not_allowed: 405,
  timeout: 408,
  conflict: 409,
  too_large: 413,
  unsupported: 415,
  invalid: 422,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
};

export const problemSchema = z.looseObject({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string().describe("The cause, in words."),
  code: z.enum(Object.keys(STATUS)),
});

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
export function problemFor(error: unknown, request = new Headers()): Response {
  if (error instanceof AppError) {
    noteRequest(request, { problem: error.code });
    const wait = error.retryAfterSeconds;
    return problem(error.code, error.message, wait ? { "retry-after": String(wait) } : undefined);
  }
  if (error instanceof PolicyError)
    return problem("invalid", error.message, undefined, { issues: error.issues });
  const isLogged = noteRequest(request, { err: error });
  if (isOutOfSpace(error)) databaseDisk()?.noteRefusedWrite();
  if (isOutOfSpace(error) || (isOutage(error) && databaseDisk()?.isStopped))
    return problem("unavailable", DISK_IS_FULL);
  if (isOutage(error)) {
    if (!isLogged) log.warn({ err: error }, "the database is unavailable");
    return problem("unavailable", "The database is unavailable. Try again shortly.");
  }
  if (!isLogged) log.error({ err: error }, "a request failed");
  return problem("internal", "The console failed to answer. Its log has the cause.");
}
