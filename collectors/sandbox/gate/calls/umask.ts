import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import type { Call, Traps } from "../call";
import type { Thread } from "../job-thread";
import { PROCEED, type Reply } from "../reply";

export function readUmask(task: number | string): number {
  return parseInt(fieldOf(readProcText(`${task}/status`) ?? "", "Umask") ?? "22", 8);
}

/** The umasks of the job's threads. Reading one costs more than making a file, so they are kept until one changes. */
export class Umasks {
  private known = new WeakMap<Thread, number>();
  private readonly changing = new Set<Thread>();

  of(thread: Thread): number {
    const known = this.known.get(thread);
    if (known !== undefined) return known;
    const umask = readUmask(thread.tid);
    if (![...this.changing].some(({ process }) => process === thread.process)) this.known.set(thread, umask);
    return umask;
  }

  beginChange(thread: Thread): void {
    this.known = new WeakMap();
    this.changing.add(thread);
    thread.onceOver(() => this.changing.delete(thread));
  }
}

function umask({ gate, thread }: Call): Reply {
  gate.broker?.umasks.beginChange(thread);
  return PROCEED;
}

export const UMASK_TRAPS: Traps = { umask: { handle: umask } };
