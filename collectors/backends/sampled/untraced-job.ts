import { spawn, type ChildProcess } from "node:child_process";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { isatty } from "node:tty";
import { SIGNAL, signalName } from "@/collectors/linux/constants";
import { readStat } from "@/collectors/linux/proc/stat";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { Job, JobListener } from "@/collectors/sandbox/gate/job";
import type { JobEnd } from "@/collectors/sandbox/gate/settings";
import {
  LAUNCHER_DESCRIPTOR,
  type LaunchFailure,
  type LaunchPlan,
  type Starter,
} from "@/collectors/sandbox/launcher/plan";
import type { Environment } from "@/collectors/sandbox/view/environment";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { loadKernel } from "./process-control";
import { readStdio, Sampler } from "./sampler";
import { descendantsOf } from "./scope";
import { SignalPause } from "./signal-pause";

export type UntracedStart =
  { command: string[]; environment: Environment } | { starter: Starter; launch: LaunchPlan };

const FROM_KEYBOARD = [SIGNAL.SIGINT, SIGNAL.SIGQUIT, SIGNAL.SIGTSTP];
const SUSPENSION_CHECK_MS = 200;

interface Started {
  child: ChildProcess;
  /** Resolves once the job's own command runs, or with why it does not. */
  launched: Promise<LaunchFailure | undefined>;
}

function startCommand([name = "", ...args]: string[], environment: Environment): Started {
  const child = spawn(name, args, { env: environment as NodeJS.ProcessEnv, stdio: "inherit" });
  return { child, launched: Promise.resolve(undefined) };
}

function startThroughLauncher({ wrapper, argv, environment, stdio }: Starter, plan: LaunchPlan): Started {
  const [name = "", ...args] = [...wrapper, ...argv];
  const env = Object.fromEntries(environment.map((variable) => variable.split(/=(.*)/s, 2)));
  const child = spawn(name, args, { env, stdio: [...stdio, "pipe", "pipe"] });
  // A launcher that dies early breaks its pipes, and its exit says why.
  const pipe = (descriptor: number): Duplex => (child.stdio[descriptor] as Duplex).on("error", () => {});
  pipe(LAUNCHER_DESCRIPTOR.plan).end(JSON.stringify(plan));
  // The launcher's exec closes this one.
  const launched = text(pipe(LAUNCHER_DESCRIPTOR.failure)).then(
    (said) => (said ? (JSON.parse(said) as LaunchFailure) : undefined),
    () => undefined,
  );
  return { child, launched };
}

function failureToSpawn(how: UntracedStart, error: unknown): LaunchFailure {
  if ("starter" in how) {
    return {
      message: `The launcher could not be started: ${messageOf(error)}`,
      status: EXIT.collectorFailed,
    };
  }
  const [name] = how.command;
  if (codeOf(error) === "ENOENT") return { message: `${name}: command not found`, status: EXIT.notFound };
  const cause = codeOf(error) === "EACCES" ? "permission denied" : messageOf(error);
  return { message: `${name}: cannot be run: ${cause}`, status: EXIT.notExecutable };
}

/** A terminal signals its whole foreground group. Node does not say who sent a signal, so that is assumed. */
function sharesKeyboard(pid: number): boolean {
  const self = readStat(process.pid);
  if (!self) return isatty(0);
  return [self.processGroup, readStat(pid)?.processGroup].every((id) => id === self.terminalForegroundGroup);
}

class UntracedJob implements Job {
  readonly ended: Promise<JobEnd>;
  private child: ChildProcess | undefined;
  private sampler: Sampler | undefined;
  private readonly earlySignals: number[] = [];
  private isSuspended = false;
  private hasExited = false;
  private pause: SignalPause | undefined;

  constructor(
    private readonly how: UntracedStart,
    private readonly recorder: EventRecorder,
    private readonly listener: JobListener,
  ) {
    this.ended = this.run();
  }

  stop(): void {
    // `finish` sees to what is left. A later sweep would take the collector's next children for the job's.
    if (this.hasExited) return;
    if (this.sampler) void this.sampler.kill();
    else this.signal(SIGNAL.SIGKILL);
  }

  signal(signal: number): void {
    if (!this.child?.pid) return void this.earlySignals.push(signal);
    if (signal === SIGNAL.SIGCONT) this.isSuspended = false;
    if (!FROM_KEYBOARD.includes(signal) || !sharesKeyboard(this.child.pid)) this.child.kill(signal);
  }

  async setPaused(isPaused: boolean): Promise<void> {
    if (!this.pause) throw new Error("the job's processes cannot be seen");
    await (isPaused ? this.pause.begin() : this.pause.end());
  }

  private async run(): Promise<JobEnd> {
    const { how, recorder, listener } = this;
    const kernel = await loadKernel();
    const adopter = kernel?.adoptOrphans() ? kernel : undefined;
    const startedAtMs = Date.now();
    let started: Started;
    try {
      started =
        "starter" in how
          ? startThroughLauncher(how.starter, how.launch)
          : startCommand(how.command, how.environment);
    } catch (error) {
      return { failure: failureToSpawn(how, error) };
    }
    const { child, launched } = started;
    const { pid } = child;
    const exited = new Promise<JobEnd>((resolve) => {
      child.once("exit", (code, signal) => {
        resolve({ ending: signal ? { signal: SIGNAL[signal] } : { exitCode: code ?? EXIT.collectorFailed } });
      });
      // Once it has started, an error is only a signal that could not be sent.
      child.on("error", (error) => pid === undefined && resolve({ failure: failureToSpawn(how, error) }));
    });
    if (pid === undefined) return exited;

    this.child = child;
    for (const signal of this.earlySignals) child.kill(signal);
    // Read before Node can have waited for it. Without /proc the job runs unobserved.
    const root = readStat(pid);
    if (!root) listener.processes([pid]);
    const scope = root && descendantsOf(root, adopter);
    this.pause = scope && new SignalPause(scope, kernel);
    this.sampler =
      scope &&
      new Sampler(recorder, {
        scope,
        kernel,
        stdio: readStdio(process.pid),
        startedAtMs,
        mainPid: pid,
        onProcesses: (pids) => listener.processes(pids),
      });
    const failure = await launched;
    if (!failure) this.sampler?.start();
    const timer = setInterval(() => this.checkSuspension(pid), SUSPENSION_CHECK_MS);
    const end = await exited;
    this.hasExited = true;
    clearInterval(timer);
    await this.finish(pid, end);
    this.pause?.end();
    return failure ? { failure } : end;
  }

  private async finish(mainPid: number, { ending }: JobEnd): Promise<void> {
    const { sampler } = this;
    if (!sampler) return;
    const detail = ending?.signal ? { signal: signalName(ending.signal) } : { exit_code: ending?.exitCode };
    sampler.lastLook((pid) => (pid === mainPid ? detail : {}));
    if (sampler.hasKilled || !this.recorder.enforcing) return sampler.finish();
    await sampler.kill();
    await sampler.finish({ left_running: true });
  }

  private checkSuspension(pid: number): void {
    if (this.pause?.isOn) return;
    const wasSuspended = this.isSuspended;
    this.isSuspended = readStat(pid)?.state === "T";
    if (this.isSuspended && !wasSuspended && !this.sampler?.hasKilled) this.listener.suspended();
  }
}

/** Runs a job with no gate, and samples it. Any other child that the collector starts meanwhile counts as the job's. */
export function startUntracedJob(how: UntracedStart, recorder: EventRecorder, listener: JobListener): Job {
  return new UntracedJob(how, recorder, listener);
}
