import { SET_ID_BITS } from "@/collectors/linux/constants";
import type { Call } from "../call";
import type { Reply } from "../reply";

export const IS_ROOT = process.geteuid?.() === 0;

/** A file of a root job's with this mode would make root of whoever runs it, long after the job has gone. */
export function grantsRoot(mode: number): boolean {
  return IS_ROOT && (mode & SET_ID_BITS) !== 0;
}

export function forbidSetId(call: Call): Reply {
  return call.forbid("forbidden", { message: "A root job may not make a set-user-ID file." });
}
