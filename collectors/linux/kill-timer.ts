import { SIGNAL } from "./constants";
import { must, words } from "./libc";

const CLOCK_MONOTONIC = 1;
/** `sigev_notify` stays 0, which is SIGEV_SIGNAL. */
const SIGEVENT = { size: 64, signal: 8 } as const;

/** The kernel kills this process when the timer runs out, even if the process is stopped or frozen. */
export class KillTimer {
  private readonly id: number;

  constructor(private readonly seconds: number) {
    const [event, id] = [Buffer.alloc(SIGEVENT.size), Buffer.alloc(4)];
    event.writeInt32LE(SIGNAL.SIGKILL, SIGEVENT.signal);
    must("timer_create", CLOCK_MONOTONIC, event, id);
    this.id = id.readInt32LE();
  }

  restart(): void {
    must("timer_settime", this.id, 0, words(0, 0, this.seconds, 0), null);
  }
}
