import { spawn, type ChildProcessByStdio } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { findMapWith } from "@/collectors/linux/bpf-map";
import { syscall } from "@/collectors/linux/libc";
import { orUndefined } from "@/lib/node/system/errors";
import { COMMAND, STRING_BYTES, tracingProgram } from "./program";
import { parseLine, ReportAssembler, type Line, type Report } from "./reports";

/** Higher than any process id. The map that gets this key is the map of processes. */
const NO_PID = 2 ** 30;
const BATCH_MS = 20;
/** An echo can be dropped like any other line, and none is heard before the probes are attached. */
const ECHO_REPEAT_MS = 100;
const MAX_COMPLAINT_LENGTH = 4000;
/** Beyond this many, lines are passed on without waiting for their order to be certain. */
const MAX_WAITING_LINES = 100_000;

/** bpftrace has renamed some of these, and ignores the names that it does not know. */
const SETTINGS = {
  ...{ BPFTRACE_STRLEN: STRING_BYTES, BPFTRACE_MAX_STRLEN: STRING_BYTES, BPFTRACE_STR_TRUNC_TRAILER: "" },
  ...{ BPFTRACE_MAP_KEYS_MAX: 65_536, BPFTRACE_MAX_MAP_KEYS: 65_536 },
  // 8 MiB for each processor, which holds about 35,000 lines.
  BPFTRACE_PERF_RB_PAGES: 2048,
};

export interface TracerHooks {
  onReport(report: Report): void;
  /** After each batch of reports. */
  onBatch(): void;
  /** The kernel had no room for this many lines. */
  onDropped(count: number): void;
  /** bpftrace has ended, and nothing more will be reported. */
  onEnd(reason: string): void;
}

type Output = { type: "printf"; data: string } | { type: "lost_events"; data: { events: number } };

/** Runs bpftrace, and passes on what it reports in the order in which it happened. */
export class Tracer {
  private readonly child: ChildProcessByStdio<null, Readable, Readable>;
  private readonly assembler = new ReportAssembler();
  private lines: Line[] = [];
  private readonly echoes = new Map<number, (time: number) => void>();
  private lastEcho = 0;
  private batchTimer: NodeJS.Timeout | undefined;
  private ending: string | undefined;
  private hasStarted = false;

  constructor(
    bpftrace: string,
    cgroup: string | undefined,
    private readonly hooks: TracerHooks,
  ) {
    const args = ["-q", "-f", "json", "-B", "line", "-e", tracingProgram(process.pid, cgroup)];
    const env = Object.fromEntries(Object.entries(SETTINGS).map(([name, value]) => [name, String(value)]));
    // In a session of its own, so that Ctrl-C reaches the watcher first.
    this.child = spawn(bpftrace, args, {
      env: env as NodeJS.ProcessEnv,
      cwd: "/",
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    let complaint = "";
    this.child.stderr.on("data", (text) => (complaint = (complaint + text).slice(0, MAX_COMPLAINT_LENGTH)));
    createInterface(this.child.stdout.setEncoding("latin1")).on("line", (text) => this.read(text));
    this.child.on("error", ({ message }) => (complaint ||= message));
    this.child.on("close", (status, signal) => {
      const said = [...complaint.matchAll(/ERROR: (.*)/g)].at(-1)?.[1] ?? complaint.trim().split("\n")[0];
      this.end(
        signal
          ? `bpftrace was ended by ${signal}`
          : `bpftrace ended with status ${status}${said ? `: ${said}` : ""}`,
      );
    });
  }

  /** Gives the id of its map of processes once the probes are attached, or rejects with the reason why they are not. */
  async ready(): Promise<number> {
    await this.echo();
    if (this.ending) throw new Error(this.ending);
    this.adopt(NO_PID, 1);
    const mapId = findMapWith(this.child.pid ?? 0, NO_PID);
    if (mapId === undefined) {
      this.close();
      throw new Error("bpftrace's map of processes cannot be read");
    }
    this.hasStarted = true;
    return mapId;
  }

  /** From now on the process, and all that it starts, is reported under this key. */
  adopt(pid: number, job: number): void {
    syscall("setpriority", COMMAND.adopt, pid, job);
  }

  /** Resolves once all that happened before the call has been passed on. */
  async catchUp(): Promise<void> {
    // bpftrace reads each processor's buffer in turn. By the second echo it has read them all since the first.
    const time = await this.echo();
    await this.echo();
    this.passOn(time);
  }

  close(): void {
    this.hasStarted = false;
    this.child.kill("SIGKILL");
  }

  /** Gives the kernel's time. */
  private echo(): Promise<number> {
    if (this.ending) return Promise.resolve(Infinity);
    const id = ++this.lastEcho;
    const send = (): number => syscall("setpriority", COMMAND.echo, id, 0);
    const repeating = setInterval(send, ECHO_REPEAT_MS);
    send();
    return new Promise<number>((resolve) => this.echoes.set(id, resolve)).finally(() => {
      clearInterval(repeating);
      this.echoes.delete(id);
    });
  }

  private read(text: string): void {
    // The line that was being written when bpftrace was killed is cut short.
    const output = orUndefined(() => JSON.parse(text) as Output);
    if (!output) return;
    if (output.type === "lost_events") this.hooks.onDropped(output.data.events);
    if (output.type !== "printf") return;
    const line = parseLine(output.data);
    if (line.tag === "echo") return this.echoes.get(Number(line.rest))?.(line.time);
    if (this.lines.push(line) > MAX_WAITING_LINES) this.passOn(line.time);
    this.scheduleBatch();
  }

  private scheduleBatch(): void {
    if (this.batchTimer || this.lines.length === 0) return;
    this.batchTimer = setTimeout(() => {
      void this.catchUp().then(() => {
        this.batchTimer = undefined;
        this.scheduleBatch();
      });
    }, BATCH_MS);
  }

  private passOn(until: number): void {
    const due = this.lines.filter(({ time }) => time <= until).sort((a, b) => a.time - b.time);
    if (due.length === 0) return;
    this.lines = this.lines.filter(({ time }) => time > until);
    for (const line of due) {
      const report = this.assembler.take(line);
      if (report) this.hooks.onReport(report);
    }
    this.hooks.onBatch();
  }

  private end(reason: string): void {
    this.ending = reason;
    this.passOn(Infinity);
    for (const resolve of this.echoes.values()) resolve(Infinity);
    if (this.hasStarted) this.hooks.onEnd(reason);
  }
}
