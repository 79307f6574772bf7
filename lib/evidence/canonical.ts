import { createHash } from "node:crypto";
import canonicalize from "canonicalize";

/** RFC 8785: the one spelling of a JSON value, so that anyone's hash of it is the same. */
export function canonicalJson(value: unknown): string {
  try {
    return canonicalize(value) ?? "null";
  } catch {
    // Only an edited bundle holds a value with no canonical form, such as 1e999. It must fail the check, not crash it.
    return `not canonical: ${JSON.stringify(value)}`;
  }
}

export function sha256(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

export function digestOf(value: unknown): string {
  return sha256(canonicalJson(value));
}
