import { setTimeout as sleep } from "node:timers/promises";
import { SIGNAL } from "@/collectors/linux/constants";
import { signalProcess, type Identity, type Kernel } from "./process-control";
import type { Scope } from "./scope";

const ROUND_MS = 5;
const MOST_ROUNDS = 40;
const RECHECK_MS = 200;

/** Pauses a job that has no gate. A timer of the job's own can send SIGCONT, so what wakes is stopped again. */
export class SignalPause {
  private readonly stopped = new Map<number, Identity>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly scope: Scope,
    private readonly kernel: Kernel | undefined,
  ) {}

  get isOn(): boolean {
    return this.timer !== undefined;
  }

  async begin(): Promise<void> {
    this.timer ??= setInterval(() => this.stopAwake(), RECHECK_MS);
    // Twice, because a child made just before its parent stopped can be missing from that listing.
    for (let round = 0, quiet = 0; round < MOST_ROUNDS && quiet < 2 && this.isOn; round++) {
      quiet = this.stopAwake() === 0 ? quiet + 1 : 0;
      await sleep(ROUND_MS);
    }
  }

  /** Children first, so that no shell finds its child stopped. What was stopped before the pause stays so. */
  end(): void {
    clearInterval(this.timer);
    this.timer = undefined;
    for (const each of [...this.stopped.values()].toReversed())
      signalProcess(each, SIGNAL.SIGCONT, this.kernel);
    this.stopped.clear();
  }

  private stopAwake(): number {
    const awake = this.scope().filter(({ state }) => state !== "T");
    for (const each of awake)
      if (signalProcess(each, SIGNAL.SIGSTOP, this.kernel)) this.stopped.set(each.pid, each);
    return awake.length;
  }
}
