import type { Problem } from "./routes.generated";

/** A console's refusal or failure, or a reply that no console gives. */
export class ApiError extends Error {
  override readonly name = "ApiError";
  /** The problem's own, `unreachable` if no reply came, or `unexpected_reply`, as for a redirect or a proxy's page. */
  readonly code: Problem["code"] | "unreachable" | "unexpected_reply";
  readonly status: number | undefined;
  /** The RFC 9457 document, with any members of its own, such as `issues`. */
  readonly problem: Problem | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(
    message: string,
    reply?: { status: number; problem?: Problem; retryAfterMs?: number },
    cause?: unknown,
  ) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = reply ? (reply.problem?.code ?? "unexpected_reply") : "unreachable";
    this.status = reply?.status;
    this.problem = reply?.problem;
    this.retryAfterMs = reply?.retryAfterMs;
  }
}
