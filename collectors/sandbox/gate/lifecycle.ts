import { syscallNumber } from "@/collectors/linux/architecture";
import { CLONE_FILES, signalName } from "@/collectors/linux/constants";
import { readMemory } from "@/collectors/linux/proc/memory";
import { readStat } from "@/collectors/linux/proc/stat";
import type { Ending, Usage } from "@/collectors/linux/wait";
import type { EventDetail } from "@/lib/events/types";
import type { Gate } from "./gate";
import type { JobProcess, Thread } from "./processes";

/** Follows the job's processes from start to exit, and records both. */
export class Lifecycle {
  /** The process that became the job's command. */
  main: JobProcess | undefined;
  /** The command has really been executed. */
  hasStarted = false;
  /** How the main process ended. */
  ending: Ending | undefined;
  /** How the last of the launcher and its wrappers ended. */
  wrapperEnding: Ending | undefined;
  /** The collector killed the job before its main process had ended. */
  wasCutShort = false;
  readonly usage: Usage = { cpuSeconds: 0, peakRssBytes: 0, readBytes: 0, writeBytes: 0 };
  private launcherCpuSeconds = 0;

  constructor(private readonly gate: Gate) {}

  /** Between its filter and its exec the launcher is still Node, whose allocator may open a file in /proc. */
  isLaunchersOwnCall(thread: Thread): boolean {
    return !this.hasStarted && thread.callNumber !== syscallNumber("execve");
  }

  /** The launcher's wrappers have no seccomp filter, so the first trapped exec is the job's own command. */
  begin(thread: Thread): JobProcess {
    this.main = this.gate.table.addProcess(thread.tid, undefined);
    this.gate.table.join(thread, this.main);
    this.gate.takeListener(thread.tid);
    this.launcherCpuSeconds = readStat(thread.tid)?.cpuSeconds ?? 0;
    return this.main;
  }

  executed(process: JobProcess | undefined): void {
    if (process) this.hasStarted = true;
  }

  spawned(pid: number, creator: JobProcess, cloneFlags: number): JobProcess {
    const child = this.gate.table.addProcess(pid, creator);
    if (cloneFlags & CLONE_FILES) creator.lentDescriptors = child.lentDescriptors = true;
    const detail = { ppid: creator.pid, depth: child.depth, program: creator.program };
    this.gate.recorder.note({ kind: "process_spawn", target: creator.program, pid, detail });
    return child;
  }

  /** The kernel's own figure for the main process would include the launcher that it once was. */
  exiting(tid: number): void {
    if (tid === this.main?.pid && this.hasStarted) this.notePeak(readMemory(tid)?.peakRssBytes ?? 0);
  }

  /** True when it was the job's main process. */
  ended({ tid, process }: Thread, ending: Ending, usage: Usage): boolean {
    if (!process) this.wrapperEnding = ending;
    if (process?.pid !== tid) return false;
    this.gate.table.removeProcess(process);
    if (this.hasStarted) this.noteExit(process, ending);
    if (process !== this.main) {
      this.notePeak(usage.peakRssBytes);
      return false;
    }
    this.ending = ending;
    const cpuSeconds = Math.max(0, usage.cpuSeconds - this.launcherCpuSeconds);
    Object.assign(this.usage, { cpuSeconds, readBytes: usage.readBytes, writeBytes: usage.writeBytes });
    return true;
  }

  private noteExit({ pid, program }: JobProcess, { exitCode, signal }: Ending): void {
    const detail: EventDetail = signal
      ? { program, signal: signalName(signal) }
      : { program, exit_code: exitCode };
    if (this.ending && signal && !this.wasCutShort) detail.left_running = true;
    this.gate.recorder.note({ kind: "process_exit", target: program, pid, detail });
  }

  private notePeak(bytes: number): void {
    this.usage.peakRssBytes = Math.max(this.usage.peakRssBytes, bytes);
  }
}
