import { existsSync } from "node:fs";
import { syscall } from "@/collectors/linux/libc";
import type { Lifeline } from "@/collectors/linux/lifeline";
import { innermostId } from "@/collectors/linux/proc/ids";
import { readStat } from "@/collectors/linux/proc/stat";
import { Thread } from "./job-thread";

export class JobProcess {
  /** Those it made, and the orphans of its descendants: a double fork hides nothing. */
  readonly children = new Set<JobProcess>();
  threadCount = 0;
  /** It was made with, or has made a child with, `CLONE_FILES`. */
  lentDescriptors = false;
  /** The same for `CLONE_FS`. */
  sharesFolder = false;
  /** Its id in the job's PID namespace, once that has been looked up. */
  innerPid: number | undefined;
  program: string;
  argv: string[];
  /** It is the real git, or was started by that. */
  underGit: boolean;
  readonly depth: number;
  /** Held from when the gate may have stopped tracing any of its threads; see debuggees.ts. */
  lifeline: Lifeline | undefined;
  /** Looks for an exec that ptrace will not report. */
  confirmExec: (() => void) | undefined;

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

  signal(signal: number): void {
    if (this.lifeline) this.lifeline.signal(signal);
    else syscall("kill", this.pid, signal);
  }

  /** Whether something else could swap a descriptor while one of this process's calls is stopped. */
  get sharesDescriptors(): boolean {
    return this.threadCount > 1 || this.lentDescriptors || this.lifeline !== undefined;
  }
}

/** The job's threads and processes, and the wrappers that it runs under. */
export class ProcessTable {
  readonly threads = new Map<number, Thread>();
  readonly processes = new Map<number, JobProcess>();
  /** Those whose fork has been let through and has not yet made its child. */
  readonly forking = new Set<Thread>();
  /** New threads that stopped or ended before their creator's fork event said whose they are. */
  readonly unclaimed = new Map<number, { since: number; ended: boolean }>();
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
    process.lifeline?.cut();
    process.lifeline = undefined;
    parent?.children.delete(process);
    for (const orphan of process.children) {
      orphan.parent = parent;
      parent?.children.add(orphan);
    }
  }

  /** Whether this id still names a thread in here. A traced one keeps its id until the gate has waited for it. */
  holds(id: number): boolean {
    const thread = this.threads.get(id);
    const { pid, lifeline } = thread?.process ?? {};
    return lifeline ? lifeline.holdsItsId && existsSync(`/proc/${pid}/task/${id}`) : thread !== undefined;
  }

  /** Undefined for a wrapper too. */
  threadOfJob(id: number): Thread | undefined {
    const thread = this.threads.get(id);
    return thread?.process && this.holds(id) ? thread : undefined;
  }

  /** The thread that the job knows by this id. */
  threadNamed(id: number, hasOwnIds: boolean): Thread | undefined {
    if (!hasOwnIds) return this.threadOfJob(id);
    const named = [...this.threads.values()].filter(
      (each) => (each.innerTid ??= innermostId(each.tid)) === id,
    );
    return named.find(({ tid }) => this.threadOfJob(tid));
  }

  /** Whether a process or thread is the job's. One that has exited is, until its parent waits for it. */
  includes(id: number): boolean {
    return (this.threadOfJob(id) ?? this.threadOfJob(readStat(id)?.ppid ?? 0)) !== undefined;
  }
}
