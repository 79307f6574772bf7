import { readProcText } from "./read";

/** A process's or thread's id in its own PID namespace. */
export function innermostId(id: number): number {
  return Number(/^NSpid:.*\s(\d+)$/m.exec(readProcText(`${id}/status`) ?? "")?.[1] ?? id);
}

/** Its path below the root of cgroup v2. */
export function readCgroupOf(pid: number): string | undefined {
  return /^0::(.*)$/m.exec(readProcText(`${pid}/cgroup`) ?? "")?.[1];
}
