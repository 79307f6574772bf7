import type { Severity } from "../events/types";

export const ALLOWANCE_KINDS = [
  "read",
  "write",
  "program",
  "host",
  "address",
  "unix_socket",
  "listener",
  "fanout",
  "depth",
] as const;
export type AllowanceKind = (typeof ALLOWANCE_KINDS)[number];

/**
 * One thing that an exception permits. `target` is in a policy's normal form:
 *
 * - `read`, `write`: a path, with whatever is below it
 * - `program`, `unix_socket`: as in `processes.blocked_programs` and `network.allowed_unix_sockets`
 * - `host`: one exact name, on the policy's ports or as `name:port`
 * - `address`, `listener`: as in `network.allowed_addresses`
 * - `fanout`, `depth`: the raised limit
 */
export interface Allowance {
  kind: AllowanceKind;
  target: string;
}

/** An approved exception, as collectors get it and runs record it. It beats a block, but no guard of the collector's. */
export interface PolicyException extends Allowance {
  id: string;
  expires_at: string | null;
}

/** The `rule` of a decision that an exception made. Its `entry` is the exception's id. */
export const EXCEPTION_RULE = "exception";

export const EXCEPTION_STATUSES = ["proposed", "approved", "declined", "revoked"] as const;
export type ExceptionStatus = (typeof EXCEPTION_STATUSES)[number];

/** Something that an allowance would open, and how the policy rates an attempt on it. */
export interface Opening {
  target: string;
  severity: Severity;
  /** Where the rating alone does not say it. Continues "It lets the job". */
  effect?: string;
}
