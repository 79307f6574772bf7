import { messageOf } from "@/lib/node/system/errors";

/** Drizzle wraps a driver's error in one whose message holds the query's parameters. This digs out the reason. */
export function rootCause(error: unknown): unknown {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

/** The reason as a sentence for an operator. Citus's own words for a missing password would blame the URL. */
export function reasonFor(error: unknown): string {
  const reason = messageOf(rootCause(error));
  return /remote node.*no password supplied/s.test(reason)
    ? `${reason.trim()}. The coordinator needs this role's password for its workers, in pg_dist_authinfo`
    : reason;
}

/** From the file system, or as Postgres's `disk_full`. */
export function isOutOfSpace(error: unknown): boolean {
  const cause = rootCause(error);
  return cause instanceof Error && "code" in cause && /^(ENOSPC|EDQUOT|53100)$/.test(String(cause.code));
}

// Socket errors, then the SQLSTATE classes for connections, sign-in, resources and shutdown.
const OUTAGE_CODE =
  /^(ECONN\w+|ENOENT|ENOTFOUND|EAI_AGAIN|EPIPE|ETIMEDOUT|E\w+UNREACH|(08|28|53)\w{3}|57P0\d)$/;
const OUTAGE_MESSAGE = /Connection terminated|timeout exceeded when trying to connect|is not queryable/;

/** True when the database is away or full, so the same request may succeed later. */
export function isOutage(error: unknown): boolean {
  const cause = rootCause(error);
  if (!(cause instanceof Error)) return false;
  return ("code" in cause && OUTAGE_CODE.test(String(cause.code))) || OUTAGE_MESSAGE.test(cause.message);
}
