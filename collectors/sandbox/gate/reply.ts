import { O_CLOEXEC } from "@/collectors/linux/constants";

/** A call that the gate holds, such as one that it is making for the job and that would have blocked. */
export interface Waiting {
  action: "wait";
  /** Tries again: the call's result, or undefined to go on waiting. */
  retry(): number | undefined;
  /** Makes the reply, where that is not just the result. */
  finish?(result: number): Reply;
  /** What to return if a signal comes first. Undefined when nothing has been done, so it can restart. */
  progress(): number | undefined;
  release?(): void;
  /** It waits for a person, so it is tried again seldom, and an everyday signal does not fail it. */
  isPatient?: boolean;
}

/** A file that the gate has opened for the job. */
export interface Handover {
  action: "hand over";
  descriptor: number;
  closeOnExec: boolean;
}

export type FinalReply =
  /** `rewrite` changes the call's arguments, in a ptrace stop just before it is made. */
  | { action: "proceed"; afterwards?: (result: number) => void; rewrite?: () => void }
  | { action: "answer"; result: number }
  | Handover;

/** What the gate does with a stopped call. */
export type Reply = FinalReply | Waiting;

export const PROCEED: Reply = { action: "proceed" };

/** Lets the call happen, and gets its result. That takes several ptrace stops, so it is for rare calls. */
export function proceedThen(afterwards: (result: number) => void): Reply {
  return { action: "proceed", afterwards };
}

/** Skips the call, which returns this. */
export function answer(result: number): FinalReply {
  return { action: "answer", result };
}

export function fail(errno: number): Reply {
  return answer(-errno);
}

/** `flags` are those of the job's `open`. */
export function handOver(descriptor: number, flags: number): Reply {
  return { action: "hand over", descriptor, closeOnExec: (flags & O_CLOEXEC) !== 0 };
}
