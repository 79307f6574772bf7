import { isWithin } from "@/lib/text/path-map";
import { REDACTED } from "@/lib/text/redact";
import { visible } from "@/lib/text/visible";
import { isWholeHome } from "../breadth";
import { expandPath, type RunContext } from "../context";
import type { Allowance, AllowanceKind } from "../exception";
import { quoted } from "../parse/error";
import {
  BadValue,
  normalAddressRule,
  normalDomain,
  normalInteger,
  normalPath,
  normalProgram,
  normalSocketPath,
} from "../parse/values";

export type Folders = Pick<RunContext, "home" | "scratch">;

export const MAX_TARGET_LENGTH = 4096;

function narrowPath(text: string, folders: Folders): string {
  const path = normalPath(text);
  const real = expandPath(path, folders);
  if (path === "/") throw new BadValue("is every file. Name the file or folder that the job needs.");
  if (real === "/dev") throw new BadValue("is every device, raw disks too. Name the one that the job needs.");
  if (real === "/proc") {
    throw new BadValue("is every process and kernel setting. Name the file or folder that the job needs.");
  }
  if (isWholeHome(real, folders.home) || isWithin(folders.home, real)) {
    throw new BadValue("takes in a whole home. Name the file or folder that the job needs.");
  }
  return path;
}

function oneHost(text: string): string {
  const [, name = text, port] = /^([^:]*):(\d+)$/.exec(text) ?? [];
  if (name.includes("*")) throw new BadValue("has a wildcard. An exception is for one exact name.");
  const host = normalDomain(name);
  if (port === undefined) return host;
  if (Number(port) < 1 || Number(port) > 65535) throw new BadValue("needs a port from 1 to 65535.");
  return `${host}:${Number(port)}`;
}

function someAddresses(text: string): string {
  const rule = normalAddressRule(text);
  if (/\/0\b/.test(rule)) throw new BadValue("is every address. Name the one that the job needs.");
  return rule;
}

const limit = (text: string): string => String(normalInteger(text, 1, 1_000_000));

const NORMALISERS: Record<AllowanceKind, (text: string, folders: Folders) => string> = {
  read: narrowPath,
  write: narrowPath,
  program: normalProgram,
  host: oneHost,
  address: someAddresses,
  unix_socket: normalSocketPath,
  listener: someAddresses,
  fanout: limit,
  depth: limit,
};

function normalTarget({ kind, target }: Allowance, folders: Folders): string {
  if (target === "") throw new BadValue("is empty.");
  if (target.length > MAX_TARGET_LENGTH) throw new BadValue(`is over ${MAX_TARGET_LENGTH} characters long.`);
  if (target.includes(REDACTED)) throw new BadValue("was redacted, so what the job asked for is not known.");
  const normal = NORMALISERS[kind](target, folders);
  if (visible(normal) !== normal)
    throw new BadValue("has a hidden character, which an admin could not check.");
  return normal;
}

/** The allowance as it may be stored, or a sentence that says why it may not. */
export function normalAllowance(allowance: Allowance, folders: Folders): Allowance | { refusal: string } {
  try {
    return { kind: allowance.kind, target: normalTarget(allowance, folders) };
  } catch (error) {
    if (error instanceof BadValue) return { refusal: `${quoted(allowance.target)} ${error.message}` };
    throw error;
  }
}

/** Of two allowances in normal form that let one attempt pass: whether the first lets more pass. */
export function isBroader(proposed: Allowance, narrowest: Allowance, folders: Folders): boolean {
  if (proposed.kind !== narrowest.kind) return true;
  const [wanted, needed] = [proposed.target, narrowest.target];
  switch (proposed.kind) {
    case "read":
    case "write":
      return !isWithin(expandPath(wanted, folders), expandPath(needed, folders));
    case "host":
      return wanted !== needed && !wanted.startsWith(`${needed}:`);
    case "fanout":
    case "depth":
      return Number(wanted) > Number(needed);
    default:
      return wanted !== needed;
  }
}

const WORDS: Record<AllowanceKind, [before: string, after?: string]> = {
  read: ["read"],
  write: ["write to"],
  program: ["run"],
  host: ["connect to"],
  address: ["connect to"],
  unix_socket: ["connect to the socket"],
  listener: ["listen on"],
  fanout: ["have", "live children of one process"],
  depth: ["nest processes", "deep"],
};

/** The words around the target, in a sentence that starts "Runs may". */
export function allowanceWords(kind: AllowanceKind): { before: string; after?: string } {
  const [before, after] = WORDS[kind];
  return { before, after };
}
