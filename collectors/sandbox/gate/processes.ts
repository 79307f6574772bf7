import { fieldOf, readProcText } from "@/collectors/linux/proc/read";
import { readStat } from "@/collectors/linux/proc/stat";
import { Tracee } from "@/collectors/linux/tracee";
import type { Handover, Waiting } from "./reply";

export class JobProcess {
  /** Those it made, and the orphans of its descendants: a double fork hides nothing. */
  readonly children = new Set<JobProcess>();
  threadCount = 0;
  /** It was made with, or has made a child with, `CLONE_FILES`. */
  lentDescriptors = false;
  /** Its id in the job's PID namespace, once that has been looked up. */
  innerPid: number | undefined;
  program: string;
  argv: string[];
  /** It is the real git, or was started by that. */
  underGit: boolean;
  readonly depth: number;

  constructor(
    readonly pid: number,
    public parent: JobProcess | undefined,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    this.program = parent?.program ?? "";
    this.underGit = parent?.underGit ?? false;
    this.argv = parent?.argv ?? [];
    parent?.children.add(this);
  }

  /** Whether something else could swap a descriptor while one of this process's calls is stopped. */
  get sharesDescriptors(): boolean {
    return this.threadCount > 1 || this.lentDescriptors;
  }
}

/** Sees every call of a thread, not only those that the filter stops, for as long as it needs to. */
export interface Stepper {
  entering(): void;
  returned(result: number): void;
  readonly isOver: boolean;
}

export class Thread extends Tracee {
  /** Undefined for the launcher and its wrappers, which are traced but are not the job. */
  process: JobProcess | undefined;
  /** The flags of the fork or clone that it is making. */
  cloneFlags = 0;
  /** Called when its exec has succeeded. */
  afterExec: (() => void) | undefined;
  /** Called when its current call returns. */
  afterCall: ((result: number) => void) | undefined;
  /** Held stopped until a call that the gate is making for it has finished. */
  waiting: Waiting | undefined;
  stepper: Stepper | undefined;
  /** Called at its next stop, whatever that is for. */
  atNextStop: (() => void) | undefined;
  /** What the gate opened for calls that a signal then interrupted; see handover.ts. */
  readonly interruptedOpens = new Map<string, Handover>();

  hasSignalWaiting(): boolean {
    const status = readProcText(`${this.tid}/status`) ?? "";
    const mask = (name: string): bigint => BigInt(`0x${fieldOf(status, name) ?? "0"}`);
    return ((mask("SigPnd") | mask("ShdPnd")) & ~mask("SigBlk")) !== 0n;
  }
}

/** Everything that is traced. An id here cannot have been recycled: the gate has not yet waited for it. */
export class ProcessTable {
  readonly threads = new Map<number, Thread>();
  readonly processes = new Map<number, JobProcess>();
  /** Those whose fork has been let through and has not yet made its child. */
  readonly forking = new Set<Thread>();
  peakProcesses = 0;
  /** Processes and threads of the job. */
  taskCount = 0;

  addThread(tid: number, process: JobProcess | undefined): Thread {
    const thread = new Thread(tid);
    this.threads.set(tid, thread);
    if (process) this.join(thread, process);
    return thread;
  }

  addProcess(pid: number, parent: JobProcess | undefined): JobProcess {
    const process = new JobProcess(pid, parent);
    this.processes.set(pid, process);
    this.peakProcesses = Math.max(this.peakProcesses, this.processes.size);
    return process;
  }

  join(thread: Thread, process: JobProcess): void {
    thread.process = process;
    process.threadCount++;
    this.taskCount++;
  }

  removeThread(thread: Thread): void {
    this.threads.delete(thread.tid);
    if (!thread.process) return;
    thread.process.threadCount--;
    this.taskCount--;
  }

  removeProcess(process: JobProcess): void {
    const { parent } = process;
    this.processes.delete(process.pid);
    parent?.children.delete(process);
    for (const orphan of process.children) {
      orphan.parent = parent;
      parent?.children.add(orphan);
    }
  }

  /** Whether a process or thread is the job's. One that has exited is, until its parent waits for it. */
  includes(id: number): boolean {
    if (this.threads.get(id)?.process) return true;
    const stat = readStat(id);
    return stat !== undefined && this.processes.has(stat.ppid);
  }
}
