import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { uptime } from "node:os";
import { createInterface } from "node:readline";
import { builtFile } from "@/collectors/linux/built-files";
import { orUndefined } from "@/lib/node/system/errors";
import type { AskedOpen, GuardOrder, GuardReport, GuardScope } from "./guard-protocol";

/** An open that waits. `answer` resolves to whether it was really refused. */
export interface GuardedOpen extends AskedOpen {
  answer(isAllowed: boolean): Promise<boolean>;
}

export interface GuardHooks {
  onOpen(open: GuardedOpen): void;
  /** The guard has died, and until its successor is ready every open goes through unseen. */
  onLapse(): void;
}

/** The watcher's end of the process in guard-main.ts. It starts another whenever that one dies. */
export class Guard {
  /** The uptime, in seconds, until which opens went unguarded. */
  lapsedUntil = 0;
  private child: ChildProcessWithoutNullStreams | undefined;
  private isUp = false;
  private isClosed = false;
  /** What the jobs of the moment need marked, for a successor. */
  private readonly wanted = new Set<string[]>();
  private awaitingMarks: ((failed: string[]) => void)[] = [];
  private readonly awaitingRefusals = new Map<number, (isRefused: boolean) => void>();

  constructor(
    private scope: GuardScope,
    private readonly hooks: GuardHooks,
  ) {}

  /** Rejects with the reason if fanotify cannot be had. */
  start(): Promise<void> {
    // In a session of its own, so that Ctrl-Z in the watcher's terminal does not reach it.
    const child = spawn(process.execPath, [builtFile("guard.js")], {
      env: {} as NodeJS.ProcessEnv,
      cwd: "/",
      detached: true,
    });
    this.child = child;
    let complaint = "";
    child.stderr.on("data", (text) => (complaint += text));
    child.stdin.on("error", () => undefined);
    return new Promise((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        // The line that was being written when the guard was killed is cut short.
        const report = orUndefined(() => JSON.parse(line) as GuardReport);
        if (!report) return;
        if (report.type === "ready") void this.setUp().then(resolve);
        else this.hear(report, child);
      });
      child.on("error", reject).on("close", () => {
        reject(new Error(/^Error: (.*)/m.exec(complaint)?.[1] ?? "its process ended"));
        this.onEnd();
      });
    });
  }

  /** Undefined when the tracer is gone. */
  useMap(mapId: number | undefined): void {
    this.scope = { ...this.scope, mapId };
    this.send({ type: "scope", ...this.scope });
  }

  /** Gives the paths whose file system takes no marks. */
  mark(paths: string[]): Promise<string[]> {
    this.wanted.add(paths);
    return this.setMarks(paths);
  }

  /** The marks themselves stay. Removing one by its path could be led to another job's file, and a spare one refuses nothing. */
  forget(paths: string[]): void {
    this.wanted.delete(paths);
  }

  /** Resolves once every open that is waiting now has been passed on. */
  async catchUp(): Promise<void> {
    await this.setMarks([]);
  }

  close(): void {
    this.isClosed = true;
    this.child?.kill("SIGKILL");
  }

  private async setUp(): Promise<void> {
    this.send({ type: "scope", ...this.scope });
    this.isUp = true;
    await this.setMarks([...this.wanted].flat());
    if (this.isUp && this.lapsedUntil > 0) this.lapsedUntil = uptime();
  }

  private setMarks(paths: string[]): Promise<string[]> {
    if (!this.isUp) return Promise.resolve([]);
    this.send({ type: "mark", paths });
    return new Promise((resolve) => this.awaitingMarks.push(resolve));
  }

  private hear(report: Exclude<GuardReport, { type: "ready" }>, from: ChildProcessWithoutNullStreams): void {
    if (report.type === "marked") return this.awaitingMarks.shift()?.(report.failed);
    const { id } = report;
    if (report.type === "refusal") {
      this.awaitingRefusals.get(id)?.(report.isRefused);
      return void this.awaitingRefusals.delete(id);
    }
    this.hooks.onOpen({
      ...report,
      answer: async (isAllowed) => {
        if (from !== this.child || !this.isUp) return false;
        this.send({ type: "answer", id, isAllowed });
        return !isAllowed && new Promise((resolve) => this.awaitingRefusals.set(id, resolve));
      },
    });
  }

  private onEnd(): void {
    const wasUp = this.isUp;
    this.isUp = false;
    for (const resolve of this.awaitingMarks.splice(0)) resolve([]);
    for (const resolve of this.awaitingRefusals.values()) resolve(false);
    this.awaitingRefusals.clear();
    if (this.isClosed || !wasUp) return;
    this.lapsedUntil = Infinity;
    this.hooks.onLapse();
    // A successor that fails to start changes nothing: the lapse has been reported, and lasts.
    this.start().catch(() => undefined);
  }

  private send(order: GuardOrder): void {
    this.child?.stdin.write(`${JSON.stringify(order)}\n`);
  }
}
