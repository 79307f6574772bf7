import { libc, must, words } from "./libc";

/** A real-time signal that neither libc nor Node uses. */
const TICK_SIGNAL = 60;
const CLOCK_MONOTONIC = 1;
const SIGEV_THREAD_ID = 4;
const SIGEVENT = { size: 64, signal: 8, notify: 12, thread: 16 } as const;
const SIGACTION_SIZE = 256;

const sigaction = libc.func("int sigaction(int signal, void *action, void *previous)");

/** Interrupts this thread's blocking calls at an interval, since it never returns to an event loop. */
export class Ticker {
  private readonly timer: number;
  private intervalMs = 0;

  constructor() {
    // Any harmless C function serves as the handler. Without SA_RESTART the wait returns EINTR.
    const action = Buffer.alloc(SIGACTION_SIZE);
    action.writeBigUInt64LE(libc.symbol("getpid") as bigint);
    sigaction(TICK_SIGNAL, action, null);

    const event = Buffer.alloc(SIGEVENT.size);
    event.writeInt32LE(TICK_SIGNAL, SIGEVENT.signal);
    event.writeInt32LE(SIGEV_THREAD_ID, SIGEVENT.notify);
    event.writeInt32LE(must("gettid"), SIGEVENT.thread);
    const timer = Buffer.alloc(4);
    must("timer_create", CLOCK_MONOTONIC, event, timer);
    this.timer = timer.readInt32LE();
  }

  /** At most 999. */
  every(intervalMs: number): void {
    if (intervalMs === this.intervalMs) return;
    this.intervalMs = intervalMs;
    must("timer_settime", this.timer, 0, words(0, intervalMs * 1e6, 0, intervalMs * 1e6));
  }

  stop(): void {
    must("timer_delete", this.timer);
  }
}
