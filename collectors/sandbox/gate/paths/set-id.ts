import { SET_ID_BITS } from "@/collectors/linux/constants";
import type { Call } from "../call";
import type { Reply } from "../reply";

export const IS_ROOT = process.geteuid?.() === 0;

/** A set-ID file that a root job creates would give root's rights to anyone who runs it, even after the run. */
export function grantsRoot(mode: number): boolean {
  return IS_ROOT && (mode & SET_ID_BITS) !== 0;
}

export function forbidSetId(call: Call): Reply {
  return call.forbid("forbidden", { message: "A root job may not make a set-user-ID file." });
}
