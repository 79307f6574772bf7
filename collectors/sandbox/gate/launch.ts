import { keepOnlyTracing } from "@/collectors/linux/capabilities";
import { PTRACE_EVENT_EXEC, SIGNAL, signalName } from "@/collectors/linux/constants";
import { EXIT } from "@/lib/node/system/exit-status";
import type { Guarded } from "../launcher/metadata-guard";
import type { LaunchFailure } from "../launcher/plan";
import { TracedLauncher } from "../launcher/traced";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import { Notifications } from "./notifications";
import type { GateSettings } from "./settings";
import { gateFilter } from "./traps";

const WRITE_RACE =
  "The gate cannot open files for the job here, so a job that races it could change a protected path, and only folders and files that exist are writable.";

/** The gate's part in starting the job: from the first wrapper to the exec of the job's command. */
export class Launch {
  private readonly launcher: TracedLauncher;
  private readonly filters = new Map<Guarded, Buffer>();

  constructor(
    private readonly gate: Gate,
    { starter, launch }: GateSettings,
  ) {
    this.launcher = new TracedLauncher(starter, launch);
    this.launcher.trace(gate.table.addThread(this.pid, undefined));
    this.giveUpIfFailed();
  }

  /** Of the gate's one child. */
  get pid(): number {
    return this.launcher.pid;
  }

  /** For when everything has ended and the command never ran. */
  get failure(): LaunchFailure {
    const { signal, exitCode } = this.gate.lifecycle.ending ?? {};
    const message = `the launcher ended before the job began (${signal ? signalName(signal) : `status ${exitCode}`})`;
    return this.launcher.failure ?? { message, status: EXIT.collectorFailed };
  }

  /** True for the stops that are steps of the launch. The thread is then only to be resumed. */
  handlesStop(thread: Thread, event: number, signal: number): boolean {
    const { main } = this.gate.lifecycle;
    if (!main && signal === 0 && this.launcher.isLauncher(thread, event === PTRACE_EVENT_EXEC))
      this.begin(thread);
    else if (thread.tid === main?.pid && signal === SIGNAL.SIGTRAP) this.launcher.retryExec();
    else return false;
    this.giveUpIfFailed();
    return true;
  }

  /** Work that the job's first call needs, for while the wrappers are busy. */
  useWait(): void {
    const { gate } = this;
    if (this.filters.size > 0 || gate.table.threads.size < 2) return;
    this.notifyingFilter("everything");
    gate.paths.folders.at("/");
  }

  private notifyingFilter(guarded: Guarded): Buffer {
    const filter = this.filters.get(guarded) ?? gateFilter("notify", { guarded });
    this.filters.set(guarded, filter);
    return filter;
  }

  private begin(thread: Thread): void {
    const { gate, launcher } = this;
    const { borrowsSockets, emulatedKernel } = gate.confinement;
    gate.lifecycle.begin(thread);
    launcher.takeOver(thread, {
      notifying: borrowsSockets && !emulatedKernel ? (guarded) => this.notifyingFilter(guarded) : undefined,
      tracing: () => gateFilter("trace", { emulatedKernel }),
    });
    if (gate.recorder.enforcing) keepOnlyTracing();
    if (launcher.ending) return gate.lifecycle.ended(thread, launcher.ending);
    if (launcher.failure) return;
    if (launcher.listener !== undefined) gate.notifications = new Notifications(gate, launcher.listener);
    else if (gate.broker) gate.recorder.degrade({ id: "write_race", message: WRITE_RACE });
  }

  private giveUpIfFailed(): void {
    if (this.launcher.failure) this.gate.lifecycle.killAll();
  }
}
