import { closeSync, openSync, readSync } from "node:fs";
import { UserError, whyUnreadable } from "@/lib/node/system/errors";
import type { PolicyDocument } from "@/lib/policy/document";
import { decodePolicyBytes } from "@/lib/policy/parse/decode";
import { MAX_POLICY_BYTES, PolicyError } from "@/lib/policy/parse/error";
import { parsePolicy } from "@/lib/policy/parse/parse";

export interface PolicyFile {
  document: PolicyDocument;
  /** The file's text as written, comments and all. */
  yaml: string;
}

/** Throws a `UserError` with one `file:line: cause` for each fault. */
export function readPolicyFile(path: string): PolicyFile {
  const bytes = readBytes(path);
  try {
    const yaml = decodePolicyBytes(bytes);
    return { document: parsePolicy(yaml), yaml };
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    throw new UserError(error.issues.map(({ line, message }) => `${path}:${line}: ${message}`).join("\n"));
  }
}

/** Stops just past the limit, since a pipe or a device has no size to check first. */
function readBytes(path: string): Uint8Array {
  const bytes = Buffer.allocUnsafe(MAX_POLICY_BYTES + 1);
  let fd: number | undefined;
  try {
    // Opening /dev/stdin fails when it is a socket, as it is under many launchers.
    fd = path === "/dev/stdin" ? 0 : openSync(path, "r");
    let length = 0;
    while (length < bytes.length) {
      const count = readSync(fd, bytes, length, bytes.length - length, null);
      if (count === 0) break;
      length += count;
    }
    return bytes.subarray(0, length);
  } catch (error) {
    throw new UserError(`The policy file ${path} ${whyUnreadable(error)}.`);
  } finally {
    if (fd) closeSync(fd);
  }
}
