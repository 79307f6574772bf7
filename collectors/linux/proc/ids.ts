import { readProcText } from "./read";

/** A process's or thread's id in its own PID namespace. */
export function innermostId(id: number): number {
  return Number(/^NSpid:.*\s(\d+)$/m.exec(readProcText(`${id}/status`) ?? "")?.[1] ?? id);
}
