import { ERRNO, O_CREAT, O_EXCL, O_NONBLOCK, UNIX98_PTY_SLAVE_MAJOR } from "@/collectors/linux/constants";
import { readStat } from "@/collectors/linux/proc/stat";
import type { Call } from "../call";
import { answer, handOver, type Reply } from "../reply";
import type { Broker } from "./broker";
import { exists, typeOf, type Reached } from "./resolver";

/** `/dev/tty` is another terminal for each session, and the gate is in the collector's. */
function terminalOf({ gate, thread, process: { pid } }: Call, target: Reached): Reached | number {
  const [job, own] = [readStat(pid), readStat(process.pid)];
  if (!job?.terminal) return -ERRNO.ENXIO;
  if (job.session === own?.session) return target;
  const major = (job.terminal >> 8) & 0xfff;
  const minor = (job.terminal & 0xff) | ((job.terminal >>> 12) & 0xfff00);
  return major === UNIX98_PTY_SLAVE_MAJOR
    ? gate.paths.resolve(thread, 0, `/dev/pts/${minor}`, "follow")
    : -ERRNO.ENXIO;
}

/** Has the gate open a file that the job may open, and hand it over. */
export function openFor(call: Call, broker: Broker, judged: Reached, flags: number, mode: number): Reply {
  const target = judged.path === "/dev/tty" ? terminalOf(call, judged) : judged;
  if (typeof target === "number") return answer(target);
  if (typeOf(target) === "link") return answer(flags & O_EXCL ? -ERRNO.EEXIST : -ERRNO.ELOOP);
  if (exists(target) && typeOf(target) === "folder" && flags & O_CREAT && !(flags & O_EXCL))
    return answer(-ERRNO.EISDIR);
  const retry = (): number | undefined => {
    const opened = broker.open(call.thread, target, flags, mode);
    // A pipe with no reader yet, or a file on which another program holds a lease.
    const wouldWait = opened === -ERRNO.EAGAIN || (opened === -ERRNO.ENXIO && typeOf(target) === "pipe");
    return wouldWait && !(flags & O_NONBLOCK) ? undefined : opened;
  };
  const finish = (opened: number): Reply => (opened < 0 ? answer(opened) : handOver(opened, flags));
  const opened = retry();
  return opened === undefined ? { action: "wait", retry, finish, progress: () => undefined } : finish(opened);
}
