import { randomBytes } from "node:crypto";
import { UserError } from "@/lib/node/system/errors";
import type { Credential } from "@/lib/policy/document";

/** A shorter value would be masked wherever it occurs by chance. */
const MIN_LENGTH = 8;
const BASIC = /\b(Basic +)([A-Za-z\d+/]+=*)/gi;

export interface Secret extends Credential {
  value: string;
  placeholder: string;
}

/** Undefined when the variable is not set. */
export function makeSecret({ env, hosts }: Credential, given: string | undefined): Secret | undefined {
  // A value that was read from a file often keeps its line end.
  const value = given?.trim();
  if (!value) return undefined;
  if (value.length < MIN_LENGTH || /[^ -~]/.test(value))
    throw new UserError(
      `${env} cannot be used as a credential. It must be one line of at least ${MIN_LENGTH} ASCII characters.`,
    );
  return { env, hosts, value, placeholder: `sandbox-audit-placeholder-${randomBytes(12).toString("hex")}` };
}

export function holdsPlaceholder(text: string, { placeholder }: Secret): boolean {
  const logins = [...text.matchAll(BASIC)].map(([, , encoded = ""]) => Buffer.from(encoded, "base64"));
  return text.includes(placeholder) || logins.some((login) => login.includes(placeholder));
}

/** A header's value with the real secret in it. */
export function withValue(text: string, { placeholder, value }: Secret): string {
  const replace = (plain: string): string => plain.replaceAll(placeholder, () => value);
  return replace(
    text.replace(BASIC, (whole, scheme: string, encoded: string) => {
      const login = Buffer.from(encoded, "base64").toString("latin1");
      return login.includes(placeholder)
        ? scheme + Buffer.from(replace(login), "latin1").toString("base64")
        : whole;
    }),
  );
}
