// Landlock's rules are fixed when the job starts, so the kernel would refuse to run a program that a reviewer has
// allowed since. The gate gives the job a copy in memory, and points the call at that.
import { fstatSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { ERRNO, O_CLOEXEC, O_NONBLOCK, S_IXUGO } from "@/collectors/linux/constants";
import { close, openExactly } from "@/collectors/linux/files";
import { linkStatus } from "@/collectors/linux/origin";
import { makeMemoryFile } from "@/collectors/linux/spawn";
import type { Call } from "../call";
import type { PathArgument, Target } from "../paths/arguments";
import { replacePath } from "../paths/redirect";
import { answer, fail, type Reply } from "../reply";

const MAX_BYTES = 512 * 2 ** 20;

/** Changing a call's argument takes ptrace. */
export function canRunCopy({ thread, gate }: Call, { path, anonymous }: Target): boolean {
  const status = anonymous ? undefined : linkStatus(gate.paths.hostPath(path));
  return thread.isTraced && !!status?.isFile() && (status.mode & S_IXUGO) !== 0 && status.size <= MAX_BYTES;
}

/** `onExec` is told whether the process really runs the copy, which for a script it does not. */
export function runCopy(
  { thread, gate }: Call,
  argument: PathArgument,
  { path }: Target,
  onExec: (isCopy: boolean) => void,
): Reply {
  const original = openExactly(gate.paths.hostPath(path), O_CLOEXEC | O_NONBLOCK, 0);
  if (original < 0) return answer(original);
  const copy = makeMemoryFile("approved");
  try {
    const bytes = readFileSync(original);
    writeFileSync(copy, bytes);
    // A script's interpreter opens it again by the same name.
    const isScript = bytes.toString("latin1", 0, 2) === "#!";
    const added = gate.notifications?.listener.addDescriptor(
      thread.notification,
      thread.tid,
      copy,
      !isScript,
    );
    if (added === undefined || added < 0) return fail(ERRNO.EACCES);
    const { ino, dev } = fstatSync(copy);
    thread.afterExec = () => {
      const running = statSync(`/proc/${thread.process?.pid}/exe`, { throwIfNoEntry: false });
      onExec(running?.ino === ino && running.dev === dev);
    };
    let restore: (() => void) | undefined;
    return {
      action: "proceed",
      rewrite: () => (restore = replacePath(thread, argument, `/proc/self/fd/${added}`)),
      afterwards() {
        thread.afterExec = undefined;
        restore?.();
      },
    };
  } finally {
    close(original);
    close(copy);
  }
}
