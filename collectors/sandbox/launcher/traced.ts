import { writeSync } from "node:fs";
import { SharedCore } from "@/collectors/linux/affinity";
import { errnoName } from "@/collectors/linux/constants";
import { close } from "@/collectors/linux/files";
import { Injector, TraceeEnded } from "@/collectors/linux/injector";
import { LandlockRuleset } from "@/collectors/linux/landlock";
import { readCommandLine } from "@/collectors/linux/proc/command-line";
import { borrowDescriptor } from "@/collectors/linux/socket";
import { makePipe, spawn } from "@/collectors/linux/spawn";
import type { Tracee } from "@/collectors/linux/tracee";
import type { Ending } from "@/collectors/linux/wait";
import { EXIT } from "@/lib/node/system/exit-status";
import { guardMetadata, type Guarded } from "./metadata-guard";
import { LAUNCHER_DESCRIPTOR, type LaunchFailure, type LaunchPlan, type Starter } from "./plan";
import {
  confine,
  execAttempts,
  failureToConfine,
  findCommand,
  grantBoundary,
  installFilter,
  installListeningFilter,
} from "./steps";

/** The job gets the first of these that the machine allows. */
export interface Filters {
  notifying?(guarded: Guarded): Buffer;
  tracing(): Buffer;
}

/**
 * The launcher of a job under the gate. Starting Node would take longer than all the rest, so the gate stops the
 * launcher as soon as it has been executed, and has it make the few calls that turn it into the job.
 */
export class TracedLauncher {
  /** Of the outermost wrapper, or of the launcher itself if it has none. */
  readonly pid: number;
  /** Why the job could not be started. */
  failure: LaunchFailure | undefined;
  /** Set if a signal ended the launcher while it was being taken over. */
  ending: Ending | undefined;
  /** This process's descriptor of the listener, if the job has the notifying filter. */
  listener: number | undefined;
  private readonly ruleset: LandlockRuleset | undefined;
  private readonly hold = makePipe();
  private execution: { injector: Injector; attempts: ReturnType<typeof execAttempts> } | undefined;

  constructor(
    private readonly starter: Starter,
    private readonly plan: LaunchPlan,
  ) {
    this.ruleset = plan.landlock && new LandlockRuleset(plan.landlock.abi);
    const descriptors = [
      ...starter.stdio,
      this.hold.reader,
      ...(this.ruleset ? [this.ruleset.descriptor] : []),
    ];
    this.pid = spawn([...starter.wrapper, ...starter.argv], starter.environment, descriptors);
    close(this.hold.reader);
  }

  /** Attaches to `root`, the thread with `pid`. Until then it neither forks nor execs. */
  trace(root: Tracee): void {
    const seized = root.seize("with offspring");
    if (seized < 0) {
      const message = `the job cannot be traced: ptrace gave ${errnoName(-seized)}`;
      this.failure = { message, status: EXIT.collectorFailed };
    } else if (this.starter.wrapper.length === 0) root.interrupt();
    else writeSync(this.hold.writer, "\n");
  }

  /** Whether a stopped thread is the launcher's, and not a wrapper's. */
  isLauncher({ tid }: Tracee, hasJustExecuted: boolean): boolean {
    if (this.starter.wrapper.length === 0) return tid === this.pid;
    return hasJustExecuted && readCommandLine(tid).join("\0") === this.starter.argv.join("\0");
  }

  /** Confines the launcher. Unless that sets `failure` or `ending`, it executes the job's command once it is resumed. */
  takeOver(launcher: Tracee, filters: Filters): void {
    const { plan, ruleset } = this;
    const core = new SharedCore();
    const isPinned = core.pin(launcher.tid);
    try {
      const injector = new Injector(launcher);
      const program = findCommand(injector, plan);
      if (typeof program !== "string") return void (this.failure = program);
      if (ruleset && plan.landlock)
        grantBoundary(ruleset, plan.landlock.boundary, `/proc/${launcher.tid}/root`, this.starter.stdio);
      const guarded = plan.hasExactMounts ? guardMetadata(injector, this.starter.stdio) : "nothing";
      confine(injector, plan, ruleset && LAUNCHER_DESCRIPTOR.ruleset, true);
      this.filter(injector, filters, guarded);
      this.execution = { injector, attempts: execAttempts(injector, program, plan) };
      this.prepareExec(0);
    } catch (error) {
      if (error instanceof TraceeEnded) this.ending = error.ending;
      else this.failure = failureToConfine(error);
    } finally {
      if (ruleset) close(ruleset.descriptor);
      if (isPinned) core.release(launcher.tid);
      core.releaseSelf();
    }
  }

  /** For the SIGTRAP that follows a failed exec. It prepares the next attempt, or sets `failure`. */
  retryExec(): void {
    this.prepareExec(-(this.execution?.injector.result ?? 0));
  }

  private filter(injector: Injector, { notifying, tracing }: Filters, guarded: Guarded): void {
    const listener = notifying ? installListeningFilter(injector, notifying(guarded)) : -1;
    if (listener < 0) return installFilter(injector, tracing());
    this.listener = borrowDescriptor(injector.tid, injector.tid, listener);
    if (this.listener < 0) throw new Error(`pidfd_getfd failed with ${errnoName(-this.listener)}`);
  }

  private prepareExec(errno: number): void {
    if (!this.execution) return;
    const attempt = this.execution.attempts.next(errno);
    if (attempt.done) this.failure = attempt.value;
    else this.execution.injector.prepare("execve", ...attempt.value);
  }
}
