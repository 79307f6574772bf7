import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { codeOf } from "@/lib/node/system/errors";
import { decodeBytes } from "../byte-strings";

/** Errors that mean the process has exited or is another user's. Any other error is thrown. */
const OUT_OF_SIGHT = new Set(["ENOENT", "ESRCH", "EACCES", "EPERM", "EINVAL", "ENAMETOOLONG"]);

function ifInSight<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (OUT_OF_SIGHT.has(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export function readProcText(path: string): string | undefined {
  return ifInSight(() => readFileSync(`/proc/${path}`, "utf8"));
}

export function readProcLink(path: string): string | undefined {
  return ifInSight(() => decodeBytes(readlinkSync(`/proc/${path}`, "buffer")));
}

/** The numbered entries of a folder: processes, threads or descriptors. */
export function listProcNumbers(path: string): number[] {
  const names = ifInSight(() => readdirSync(`/proc/${path}`)) ?? [];
  return names.map(Number).filter(Number.isInteger);
}

/** The value of a `Name:  value` line, without its unit. */
export function fieldOf(text: string, name: string): string | undefined {
  return new RegExp(`(?:^|\\n)${name}:\\s*(\\S+)`).exec(text)?.[1];
}
