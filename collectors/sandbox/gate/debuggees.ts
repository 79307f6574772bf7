// A thread can have only one tracer, so the gate lets go of a thread that a debugger in the job wants. Its calls
// still come by notification and are judged as before. But ptrace no longer reports its forks, execs and exit, so
// those are read from /proc, and the gate takes the thread back once it is free.
import { SIGNAL } from "@/collectors/linux/constants";
import { syscall } from "@/collectors/linux/libc";
import { Lifeline } from "@/collectors/linux/lifeline";
import { adoptOrphans, reap } from "@/collectors/linux/pidfd";
import { fieldOf, listProcNumbers, readProcText } from "@/collectors/linux/proc/read";
import { uptimeMs } from "@/lib/node/system/clock";
import { succeeds } from "@/lib/node/system/errors";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import type { JobProcess } from "./processes";

/** A listing of /proc that is older than this may hold ids that have since been reused. */
const LISTING_MS = 1000;
const WHAT_IS_UNSEEN =
  "The job traces this process itself. Its attempts and its children's are still judged and recorded, but not whether their execs succeed, and perhaps not their exit statuses, or a child that ends before it attempts anything.";

const numberIn = (status: string, field: string): number => Number(fieldOf(status, field));
const isDead = (status: string): boolean => /^[ZX]/.test(fieldOf(status, "State") ?? "X");

/** The processes that the job traces or has traced, and their offspring. */
export class Debuggees {
  private readonly processes = new Set<JobProcess>();
  /** Threads that are making a child which ptrace will not report. */
  private readonly breeding = new Set<Thread>();
  private readonly ownTid = syscall("gettid");
  private listing = { pids: new Set<number>(), at: -Infinity };
  private stopped: JobProcess[] = [];
  private hasBegun = false;

  constructor(private readonly gate: Gate) {}

  get areAllGone(): boolean {
    if (this.hasBegun) this.search(true);
    this.review();
    return this.processes.size === 0;
  }

  /** Lets go of a thread for a tracer in the job. False until it has stopped and been detached. */
  release(thread: Thread, process: JobProcess): boolean {
    if (!process.lifeline) this.announce(process);
    thread.isPromised = true;
    if (thread.isTraced && !thread.isLeaving) thread.isTraced = thread.isLeaving = thread.interrupt();
    if (thread.isLeaving) this.gate.lifecycle.exiting(thread.tid);
    return !thread.isTraced;
  }

  expectOffspring(thread: Thread, process: JobProcess): void {
    if (!process.lifeline) this.announce(process);
    this.breeding.add(thread);
    thread.onceOver(() => {
      if (this.breeding.has(thread)) this.search(false);
      this.breeding.delete(thread);
    });
  }

  /** For a call from an unknown thread or a debuggee. Only the job has the filter, so the caller is the job's. */
  recognise(tid: number): Thread | undefined {
    const known = this.gate.table.threads.get(tid);
    const thread = known && this.examine(known) ? known : this.adopt(tid);
    if (thread && !thread.isTraced) {
      thread.finishCall();
      if (!thread.isPromised) thread.isTraced = thread.seize("with offspring") === 0;
    }
    return thread;
  }

  /** Catches up on what has happened with no call to tell of it. */
  review(): void {
    if (this.breeding.size > 0) this.search(false);
    if (this.processes.size === 0) return;
    for (const thread of this.gate.table.threads.values())
      if (thread.process?.lifeline && this.examine(thread) && !thread.isTraced) thread.returned(0);
    for (const process of this.processes) if (!process.lifeline) this.processes.delete(process);
  }

  /** The thread that the job knows by this id. A debugger learns of a new child before the gate does. */
  threadNamed(id: number): Thread | undefined {
    const { table, confinement } = this.gate;
    const known = table.threadNamed(id, confinement.namespaces);
    if (known || !this.hasBegun) return known;
    this.search(true);
    return table.threadNamed(id, confinement.namespaces);
  }

  killAll(): void {
    if (this.hasBegun) this.search(true);
    for (const { lifeline } of this.processes) lifeline?.signal(SIGNAL.SIGKILL);
  }

  /** What the gate cannot hold in a ptrace stop is stopped by a signal. */
  setPaused(isPaused: boolean): void {
    if (isPaused) {
      this.review();
      const untraced = [...this.gate.table.threads.values()].filter(({ isTraced }) => !isTraced);
      this.stopped = untraced.flatMap(({ process }) => process ?? []);
    }
    for (const { lifeline } of this.stopped) lifeline?.signal(isPaused ? SIGNAL.SIGSTOP : SIGNAL.SIGCONT);
    if (!isPaused) this.stopped = [];
  }

  private announce(process: JobProcess): void {
    // Without a PID namespace, an orphan would otherwise pass to the machine's init and be lost to the search.
    if (!this.hasBegun && !this.gate.confinement.namespaces) adoptOrphans();
    this.hasBegun = true;
    this.hold(process);
    const { pid, program } = process;
    this.gate.recorder.note({
      kind: "other",
      target: "traced",
      pid,
      detail: { program, message: WHAT_IS_UNSEEN },
    });
  }

  private hold(process: JobProcess): void {
    process.lifeline ??= new Lifeline(process.pid);
    this.processes.add(process);
    if (this.gate.lifecycle.isKilling) process.lifeline.signal(SIGNAL.SIGKILL);
  }

  /** Brings what is known of a thread up to date. False when it has ended. */
  private examine(thread: Thread): boolean {
    const { tid, process } = thread;
    const { lifecycle } = this.gate;
    const status = (process?.lifeline?.holdsItsId && readProcText(`${process.pid}/task/${tid}/status`)) || "";
    const tracer = numberIn(status, "TracerPid");
    thread.isTraced = tracer === this.ownTid;
    // A process's first thread stays a zombie for as long as any of the others runs.
    const isOver = status === "" || (isDead(status) && tracer === 0 && numberIn(status, "Threads") === 1);
    if (!isOver) process?.confirmExec?.();
    // The end of the main process is always reported, by the kernel or through its wrapper.
    if (!isOver || tid === lifecycle.main?.pid) return true;
    if (numberIn(status, "PPid") === globalThis.process.pid) reap(tid);
    lifecycle.ended(thread, {});
    return false;
  }

  private adopt(tid: number): Thread | undefined {
    const { table, lifecycle } = this.gate;
    const [first] = this.breeding;
    const thread = lifecycle.adopt(tid, first?.process);
    const { process } = thread;
    thread.isTraced = false;
    if (!process || !succeeds(() => this.hold(process))) {
      syscall("tkill", tid, SIGNAL.SIGKILL);
      return void lifecycle.ended(thread, {});
    }
    const creator = process.pid === tid ? process.parent : process;
    const breeders = [...this.breeding].filter((each) => each.process === creator);
    // With several at work there is no telling whose this one is, and each is settled by its own next call.
    if (breeders.length === 1)
      for (const set of [this.breeding, table.forking]) set.delete(breeders[0] as Thread);
    return thread;
  }

  /** Finds the threads and processes that have made no call yet. */
  private search(isThorough: boolean): void {
    const { threads, unclaimed } = this.gate.table;
    const now = uptimeMs();
    const seen = isThorough || now - this.listing.at > LISTING_MS ? undefined : this.listing.pids;
    this.listing = { pids: new Set(listProcNumbers("")), at: now };
    const ownFilters = numberIn(readProcText("self/status") ?? "", "Seccomp_filters");
    const tasks = [...this.processes].flatMap(({ pid, lifeline }) =>
      lifeline?.holdsItsId ? listProcNumbers(`${pid}/task`) : [],
    );
    for (const tid of [...tasks, ...[...this.listing.pids].filter((pid) => !seen?.has(pid))]) {
      const status = threads.has(tid) || unclaimed.has(tid) ? "" : (readProcText(`${tid}/status`) ?? "");
      if (isDead(status) || numberIn(status, "TracerPid") === this.ownTid) continue;
      // The collector has children of its own too, but they lack the job's filter.
      if (!(numberIn(status, "Seccomp_filters") > ownFilters)) continue;
      const isBelow = (text = ""): boolean =>
        numberIn(text, "PPid") === process.pid || this.gate.table.holds(numberIn(text, "PPid"));
      // If its parent has ended since the first reading, the second shows the new parent.
      if (isBelow(status) || isBelow(readProcText(`${tid}/status`))) this.adopt(tid);
    }
  }
}
