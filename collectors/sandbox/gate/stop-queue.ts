import { ERRNO, PTRACE_EVENT_EXIT } from "@/collectors/linux/constants";
import { readProcText } from "@/collectors/linux/proc/read";
import { Waiter, type Ending, type Stop, type Usage } from "@/collectors/linux/wait";

/** Being woken costs more than judging a call, so a job that makes calls in quick succession is polled. */
const POLL_MS = 0.4;

/**
 * Hands out stopped threads in turn. The kernel always reports its newest tracee first,
 * so busy children would otherwise starve their parents.
 */
export class StopQueue {
  private readonly waiter = new Waiter();
  private readonly stops = new Map<number, Stop>();
  private isBusy = false;
  private mayPoll = false;
  /** Nothing is left to wait for. */
  isFinished = false;
  /** Stops are kept until this is over, so each thread stays where it is. */
  isHeld = false;

  constructor(
    private readonly onEnd: (tid: number, ending: Ending, usage: Usage) => void,
    private readonly cores: number,
  ) {}

  /** Polling pays only while this thread can have a core that nothing else wants. */
  reviewLoad(): void {
    if (!this.isBusy) return;
    const runnable = Number(/(\d+)\//.exec(readProcText("loadavg") ?? "")?.[1] ?? Infinity);
    this.mayPoll = this.cores > 1 && runnable <= this.cores;
  }

  /** Undefined when a thread ended instead, or a signal interrupted the wait. */
  take(hasManyThreads: boolean): [tid: number, stop: Stop] | undefined {
    if (this.isHeld) return this.takeDying();
    if (this.stops.size === 0) {
      const tid = this.wait();
      this.isFinished = tid < 0 && tid !== -ERRNO.EINTR;
      if (tid > 0 && !hasManyThreads && !this.waiter.hasEnded) return [tid, this.waiter.stop];
      for (let next = tid; next > 0; next = this.waiter.next(false)) this.file(next);
    }
    for (const entry of this.stops) {
      this.stops.delete(entry[0]);
      return entry;
    }
    return undefined;
  }

  /** A thread that has been killed is still let go. */
  private takeDying(): [tid: number, stop: Stop] | undefined {
    const tid = this.waiter.next(true);
    this.isFinished = tid < 0 && tid !== -ERRNO.EINTR;
    if (tid > 0) this.file(tid);
    const stop = this.stops.get(tid);
    if (stop?.event !== PTRACE_EVENT_EXIT) return undefined;
    this.stops.delete(tid);
    return [tid, stop];
  }

  private wait(): number {
    const began = performance.now();
    while (this.isBusy && this.mayPoll && performance.now() - began < POLL_MS) {
      const tid = this.waiter.next(false);
      if (tid !== 0) return tid;
    }
    const tid = this.waiter.next(true);
    this.isBusy = performance.now() - began < POLL_MS;
    return tid;
  }

  /** An end is handled at once: from now on its id may be given to another process. */
  private file(tid: number): void {
    if (!this.waiter.hasEnded) return void this.stops.set(tid, this.waiter.stop);
    this.stops.delete(tid);
    this.onEnd(tid, this.waiter.ending, this.waiter.usage);
  }
}
