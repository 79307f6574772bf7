import type { z } from "zod";

export type ErrorCode =
  | "bad_request"
  | "invalid"
  | "unauthenticated"
  | "forbidden"
  | "not_found"
  | "method_not_allowed"
  | "timeout"
  | "conflict"
  | "too_large"
  | "unsupported"
  | "rate_limited"
  | "unavailable";

/** A failure whose message is fit to show to whoever made the request. */
export class AppError extends Error {
  override readonly name = "AppError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(message);
  }
}

const MAX_ISSUES_SHOWN = 5;

export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, MAX_ISSUES_SHOWN)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".").slice(0, 200)}: ${message}` : message))
    .join("; ");
}

/** Parses input, or throws an error that names each wrong field. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  code: ErrorCode = "invalid",
): z.output<Schema> {
  const result = schema.safeParse(input);
  if (!result.success) throw new AppError(code, describeIssues(result.error));
  return result.data;
}
