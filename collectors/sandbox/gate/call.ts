import { ERRNO } from "@/collectors/linux/constants";
import type { ArgumentTest } from "@/collectors/linux/seccomp";
import type { SyscallName } from "@/collectors/linux/syscall-numbers";
import type { Power } from "@/collectors/recorder/event-recorder";
import type { EventDetail } from "@/lib/events/types";
import type { Attempt, SyscallAttempt, Decision } from "@/lib/policy/attempt";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import type { JobProcess } from "./processes";
import { fail, PROCEED, proceedThen, type Reply } from "./reply";

export interface Trap {
  handle(call: Call): Reply;
  /** Spares the stop for calls that cannot matter. The job's own filter can still send those to `handle`. */
  when?: ArgumentTest;
  /** The kernel may make the call wait, so a signal must be able to interrupt it. */
  mayBlock?: boolean;
  /** The gate can make the call for the job, if a reviewer allows it. */
  isGrantable?: boolean;
  /** With no gate to ask, the filter itself fails the call. */
  ungated?: { errno: number; when?: ArgumentTest };
}

export type Traps = Partial<Record<SyscallName, Trap>>;

/** One stopped system call of the job. */
export class Call {
  /** Its handler has the gate make the call, so a reviewer's yes would take effect. */
  mayAsk = false;
  /** A reviewer has allowed it, which the kernel knows nothing of. */
  isApproved = false;
  private returnHooks: ((result: number) => void)[] | undefined;

  constructor(
    readonly gate: Gate,
    readonly name: string,
    readonly thread: Thread,
    readonly process: JobProcess,
  ) {}

  /** Runs when the call has its result, whether the job or the gate makes it. */
  onReturn(hook: (result: number) => void): void {
    (this.returnHooks ??= []).push(hook);
  }

  /** The handler's reply, with whatever `onReturn` asked for. */
  complete(reply: Reply): Reply {
    const hooks = this.returnHooks;
    if (hooks && reply.action === "answer") hooks.forEach((hook) => hook(reply.result));
    if (hooks && reply.action === "hand over") hooks.forEach((hook) => hook(reply.descriptor));
    if (!hooks || reply.action !== "proceed") return reply;
    return proceedThen((result) => [reply.afterwards, ...hooks].forEach((hook) => hook?.(result)));
  }

  /** Judges and records an attempt, and says whether it may go ahead. */
  permits(attempt: Attempt, target: string, detail: EventDetail = {}, power?: Power): boolean {
    return this.record(attempt, this.gate.evaluator.judge(attempt), target, detail, power);
  }

  record({ kind }: Attempt, decision: Decision, target: string, detail: EventDetail, power?: Power): boolean {
    const { pid, program, argv } = this.process;
    detail.syscall = this.name;
    detail.program = program;
    if (!decision.allowed) detail.argv ??= argv;
    return this.gate.recorder.record({ kind, target, pid, detail }, decision, power);
  }

  /** For a call that no job may make, at least with these arguments. A dry run lets most through, unless `isGuarded`. */
  forbid(
    intent: SyscallAttempt["intent"],
    detail: EventDetail = {},
    errno: number = ERRNO.EPERM,
    isGuarded = false,
  ): Reply {
    const attempt: Attempt = { kind: "syscall", intent };
    const decision = this.gate.evaluator.judge(attempt);
    const applied = isGuarded ? { ...decision, guard: true } : decision;
    return this.record(attempt, applied, this.name, { ...detail, intent }) ? PROCEED : fail(errno);
  }

  /** For a call whose arguments could not be read or followed. `error` is minus the errno. */
  unreadable(error: number): Reply {
    const isBlind = error === -ERRNO.EPERM || error === -ERRNO.EACCES;
    if (isBlind && !this.gate.recorder.enforcing) {
      const message = `The calls of ${this.process.program} could not be read, so they are not recorded.`;
      this.gate.recorder.degrade({ id: "unreadable_process", message });
    }
    const message = "Its arguments could not be read.";
    return this.forbid(isBlind ? "forbidden" : "probe", { message }, isBlind ? ERRNO.EACCES : -error);
  }
}
