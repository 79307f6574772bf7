import { CLONE_FILES, CLONE_FS, SIGNAL, signalName } from "@/collectors/linux/constants";
import { syscall } from "@/collectors/linux/libc";
import { readMemory } from "@/collectors/linux/proc/memory";
import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import type { Ending, Usage } from "@/collectors/linux/wait";
import type { EventDetail } from "@/lib/events/types";
import { uptimeMs } from "@/lib/node/system/clock";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import type { JobProcess } from "./processes";

const STATUS_UNKNOWN = "The job traced this process itself, so its exit status is not known.";

/** Follows the job's processes from start to exit, and records both. */
export class Lifecycle {
  /** The process that became the job's command. */
  main: JobProcess | undefined;
  /** The command has really been executed. */
  hasStarted = false;
  /** How the main process ended, or the outermost wrapper if there never was a main process. */
  ending: Ending | undefined;
  isKilling = false;
  isPaused = false;
  readonly usage: Usage = { cpuSeconds: 0, peakRssBytes: 0, readBytes: 0, writeBytes: 0 };
  /** The collector killed the job before its main process had ended. */
  private wasCutShort = false;

  constructor(private readonly gate: Gate) {}

  /** For the launcher, which is about to become the job's command. */
  begin(thread: Thread): void {
    this.main = this.gate.table.addProcess(thread.tid, undefined);
    this.gate.table.join(thread, this.main);
    thread.setStopsAtExit(true);
  }

  spawned(pid: number, creator: JobProcess, cloneFlags: number): JobProcess {
    const child = this.gate.table.addProcess(pid, creator);
    if (cloneFlags & CLONE_FILES) creator.lentDescriptors = child.lentDescriptors = true;
    if (cloneFlags & CLONE_FS) creator.sharesFolder = child.sharesFolder = true;
    const detail = { ppid: creator.pid, depth: child.depth, program: creator.program };
    this.gate.recorder.note({ kind: "process_spawn", target: creator.program, pid, detail });
    return child;
  }

  /** Takes in a thread whose creation the gate did not see. An orphan counts as a child of `presumed`. */
  adopt(tid: number, presumed = this.main): Thread {
    const { table } = this.gate;
    const status = readProcText(`${tid}/status`) ?? "";
    const [pid = tid, parent = 0] = ["Tgid", "PPid"].map((field) => Number(fieldOf(status, field) ?? tid));
    const creator = table.processes.get(parent) ?? presumed;
    return table.addThread(
      tid,
      table.processes.get(pid) ?? (creator && this.spawned(tid, creator, CLONE_FILES | CLONE_FS)),
    );
  }

  /** The kernel's own figure for the main process would include the collector that it was forked from. */
  exiting(tid: number): void {
    if (tid === this.main?.pid && this.hasStarted) this.notePeak(readMemory(tid)?.peakRssBytes ?? 0);
  }

  /** For a process that the job traced, the `ending` is empty and there is no `usage`. */
  ended(thread: Thread, ending: Ending, usage?: Usage): void {
    const { table, dispatcher, staged } = this.gate;
    const { tid, process } = thread;
    dispatcher.drop(thread);
    if (thread.isTraced) thread.afterCall = undefined;
    table.removeThread(thread);
    thread.finishCall();
    if (process?.pid === tid) {
      table.removeProcess(process);
      if (this.hasStarted) this.noteExit(process, ending);
      if (process !== this.main) this.notePeak(usage?.peakRssBytes ?? 0);
    }
    // Put the process's staged files in place before its parent learns of the exit and looks for them.
    staged?.settle();
    if (tid !== this.main?.pid || this.ending) return;
    this.ending = ending;
    Object.assign(this.usage, usage, { peakRssBytes: this.usage.peakRssBytes });
    this.killAll();
  }

  /** The gate's own child has ended. A wrapper passes on the status of a main process that the gate could not see end. */
  rootEnded(ending: Ending): void {
    const main = this.main && this.gate.table.threads.get(this.main.pid);
    if (main?.isTraced === false) this.ended(main, ending);
    else if (!this.main) this.ending = ending;
  }

  /** Kills the job if an attempt was bad enough for that. True once it is being killed, for whatever reason. */
  stopIfDue(): boolean {
    if (this.gate.recorder.cause && !this.isKilling) this.killAll();
    return this.isKilling;
  }

  killAll(): void {
    const { table, debuggees } = this.gate;
    this.isKilling = true;
    this.isPaused = false;
    if (!this.ending) this.wasCutShort = true;
    debuggees.killAll();
    for (const { tid, process } of table.threads.values())
      if (!process?.lifeline) syscall("tkill", tid, SIGNAL.SIGKILL);
    for (const [tid, { ended }] of table.unclaimed) if (!ended) syscall("tkill", tid, SIGNAL.SIGKILL);
  }

  /** No signal ends a ptrace stop, so a paused job cannot continue itself, and sees no SIGSTOP or SIGCONT. */
  setPaused(isPaused: boolean): void {
    const { table, debuggees } = this.gate;
    if (this.isKilling) return;
    this.isPaused = isPaused;
    if (isPaused) for (const thread of table.threads.values()) thread.interrupt();
    debuggees.setPaused(isPaused);
    for (const orphan of table.unclaimed.values()) orphan.since = uptimeMs();
  }

  private noteExit({ pid, program }: JobProcess, { exitCode, signal }: Ending): void {
    const detail: EventDetail = signal
      ? { program, signal: signalName(signal) }
      : { program, exit_code: exitCode };
    if (!signal && exitCode === undefined) detail.message = STATUS_UNKNOWN;
    if (this.ending && signal && !this.wasCutShort) detail.left_running = true;
    this.gate.recorder.note({ kind: "process_exit", target: program, pid, detail });
  }

  private notePeak(bytes: number): void {
    this.usage.peakRssBytes = Math.max(this.usage.peakRssBytes, bytes);
  }
}
