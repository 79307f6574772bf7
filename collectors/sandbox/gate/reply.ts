import { O_CLOEXEC } from "@/collectors/linux/constants";

/** A call that the gate is making for the job and that would have blocked. */
export interface Waiting {
  action: "wait";
  /** Tries again: the call's result, or undefined to go on waiting. */
  retry(): number | undefined;
  /** Makes the reply, where that is not just the result. */
  finish?(result: number): Reply;
  /** What to return if a signal comes first. Undefined when nothing has been done, so it can restart. */
  progress(): number | undefined;
  release?(): void;
}

/** A file that the gate has opened for the job. */
export interface Handover {
  action: "hand over";
  descriptor: number;
  closeOnExec: boolean;
}

/** What the gate does with a stopped call. */
export type Reply =
  | { action: "proceed"; afterwards?: (result: number) => void }
  | { action: "answer"; result: number }
  | Handover
  | Waiting;

export const PROCEED: Reply = { action: "proceed" };

/** Lets the call happen and stops it once more as it returns. */
export function proceedThen(afterwards: (result: number) => void): Reply {
  return { action: "proceed", afterwards };
}

/** Skips the call, which returns this. */
export function answer(result: number): Reply {
  return { action: "answer", result };
}

export function fail(errno: number): Reply {
  return answer(-errno);
}

/** `flags` are those of the job's `open`. */
export function handOver(descriptor: number, flags: number): Reply {
  return { action: "hand over", descriptor, closeOnExec: (flags & O_CLOEXEC) !== 0 };
}
