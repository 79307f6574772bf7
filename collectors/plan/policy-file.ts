import { UserError, whyUnreadable } from "@/lib/node/system/errors";
import type { PolicyDocument } from "@/lib/policy/document";
import { decodePolicyBytes } from "@/lib/policy/parse/decode";
import { MAX_POLICY_BYTES, PolicyError } from "@/lib/policy/parse/error";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { readBytes } from "../linux/small-file";

export interface PolicyFile {
  document: PolicyDocument;
  /** The file's text as written, comments and all. */
  yaml: string;
}

/** Throws a `UserError` with one `file:line: cause` for each fault. */
export function readPolicyFile(path: string): PolicyFile {
  const bytes = readPolicyBytes(path);
  try {
    const yaml = decodePolicyBytes(bytes);
    return { document: parsePolicy(yaml), yaml };
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    throw new UserError(error.issues.map(({ line, message }) => `${path}:${line}: ${message}`).join("\n"));
  }
}

function readPolicyBytes(path: string): Uint8Array {
  try {
    // Opening /dev/stdin fails when it is a socket, as it is under many launchers.
    return readBytes(path === "/dev/stdin" ? 0 : path, MAX_POLICY_BYTES);
  } catch (error) {
    throw new UserError(`The policy file ${path} ${whyUnreadable(error)}.`);
  }
}
