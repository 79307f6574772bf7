import type { Thread } from "./job-thread";
import type { JobProcess } from "./processes";

/** Threads share a working folder and a umask, and so do the rare processes that were made with `CLONE_FS`. */
const mayShare = (one?: JobProcess, other?: JobProcess): boolean =>
  one === other || (!!one?.sharesFolder && !!other?.sharesFolder);

/**
 * A fact about each thread, such as its umask or its working folder, that only one kind of call changes. Reading it
 * from /proc costs more than the rest of a call, so it is kept until any thread makes such a call.
 */
export class PerThread<T> {
  private readonly known = new Map<Thread, T>();
  private readonly changing = new Set<Thread>();

  constructor(private readonly read: (thread: Thread) => T) {}

  of(thread: Thread): T {
    const known = this.known.get(thread);
    if (known !== undefined) return known;
    const value = this.read(thread);
    // A change that has been let through may not have happened yet.
    if (![...this.changing].some((each) => mayShare(each.process, thread.process)))
      this.known.set(thread, value);
    return value;
  }

  beginChange(thread: Thread): void {
    this.forget();
    this.changing.add(thread);
    thread.onceOver(() => this.changing.delete(thread));
  }

  forget(): void {
    this.known.clear();
  }
}
