import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import { setTimeout as pause } from "node:timers/promises";
import { isSameFile } from "@/collectors/linux/origin";
import type { Job, JobListener } from "@/collectors/sandbox/gate/job";
import type { JobEnd } from "@/collectors/sandbox/gate/settings";
import type { Claim } from "@/collectors/sandbox/network/claims";
import { proxyVariables, type NetworkService } from "@/collectors/sandbox/network/service";
import type { Environment } from "@/collectors/sandbox/view/environment";
import { UserError } from "@/lib/node/system/errors";
import { writeAllLater } from "@/lib/node/system/output";
import { Bridge } from "./bridge";
import {
  CLAIM_HEADER,
  Messages,
  SESSION_OPTIONS,
  STREAM,
  type ContainerJob,
  type Order,
  type Preparation,
  type Readiness,
  type Report,
} from "./protocol";
import { outsideEnd } from "./wire";

/** How one container is started, and ended by force. */
export interface ContainerCommand {
  /** A command whose stdin and stdout become those of the collector's part inside. */
  argv: string[];
  /** For that command, instead of the collector's own. */
  environment?: Environment;
  /** The command that starts Node in there. */
  node: string[];
  image?: { name: string; digest: string; environment: Environment };
  destroy(): Promise<unknown>;
}

/** Of the job's usual environment, what does not name the host's files. */
const HOLDS_IN_ANY_IMAGE =
  /^(HOME|TMPDIR|PWD|TZ|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|COLUMNS|LINES|USER|LOGNAME|CI)$/;
const USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const START_PATIENCE_MS = 120_000;
/** For the inside to obey an order to stop, and for the engine to tidy up after it. */
const END_PATIENCE_MS = 10_000;
const MAX_COMPLAINT_LENGTH = 2000;

interface Running {
  stdio: number[];
  bridge: Bridge;
  listener: JobListener;
}

/** A container or a gVisor sandbox, with the gate inside it. */
export class Container {
  readonly image: { name: string; digest: string } | undefined;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly exited: Promise<unknown>;
  private messages: Messages<Order, Report> | undefined;
  private awaited: { resolve(report: Report): void; reject(error: Error): void } | undefined;
  private running: Running | undefined;
  private onPauseObeyed: (() => void) | undefined;
  private end: JobEnd | undefined;
  private proxyPort = 0;
  private complaint = "";
  private isReadingInput = false;

  constructor(
    private readonly command: ContainerCommand,
    private readonly preparation: Omit<Preparation, "node">,
  ) {
    this.image = command.image && { name: command.image.name, digest: command.image.digest };
    const [program = "", ...args] = command.argv;
    // In a session of its own, so that a terminal's Ctrl-C reaches the job through the collector alone.
    this.child = spawn(program, args, {
      detached: true,
      env: (command.environment ?? process.env) as NodeJS.ProcessEnv,
      cwd: "/",
    });
    const complain = (text: unknown): string =>
      (this.complaint = (this.complaint + text).slice(-MAX_COMPLAINT_LENGTH));
    this.child.stderr.on("data", complain);
    this.exited = once(this.child, "close").then(
      ([status, signal]) => `it ended with ${signal ?? `status ${status}`}`,
      complain,
    );
    void this.exited.then((how) => this.awaited?.reject(new Error(this.complaint.trim() || String(how))));

    const server = createServer(SESSION_OPTIONS);
    server.on("stream", (stream, headers) => this.accept(stream, headers));
    const hangUp = (): unknown => this.child.stdin.end();
    server.on("sessionError", hangUp);
    outsideEnd(this.child.stdout, this.child.stdin).then((wire) => server.emit("connection", wire), hangUp);
  }

  /** Call it once, straight after the constructor. */
  async prepare(): Promise<Readiness> {
    const late = setTimeout(
      () => this.awaited?.reject(new Error("it did not answer in time")),
      START_PATIENCE_MS,
    );
    try {
      const ready = await this.next("ready");
      this.proxyPort = ready.proxyPort;
      return ready;
    } catch (error) {
      const place = this.image ? `the image ${this.image.name}` : "gVisor";
      throw new UserError(`The gate cannot run in ${place}: ${(error as Error).message}`);
    } finally {
      clearTimeout(late);
    }
  }

  /** `usual` is what the job would get on the host. */
  environmentFrom(usual: Environment): Environment {
    const { image } = this.command;
    const kept = Object.entries(usual).filter(([name]) => !image || HOLDS_IN_ANY_IMAGE.test(name));
    return {
      PATH: USUAL_PATH,
      ...image?.environment,
      ...Object.fromEntries(kept),
      ...proxyVariables(this.proxyPort),
    };
  }

  start(job: ContainerJob, stdio: number[], network: NetworkService, listener: JobListener): Job {
    this.running = { stdio, bridge: new Bridge(network), listener };
    const [, stdout = 1, stderr = 2] = stdio;
    const ended = this.next("ended").then(({ end }): JobEnd => end);
    this.send({ type: "start", ...job, isOneStream: isSameFile(stdout, stderr) });
    let force: NodeJS.Timeout | undefined;
    void ended.finally(() => clearTimeout(force)).catch(() => undefined);
    return {
      ended,
      signal: (signal) => this.send({ type: "signal", signal }),
      setPaused: (isPaused) =>
        new Promise((resolve) => {
          this.onPauseObeyed = resolve;
          this.send({ type: "pause", isPaused });
        }),
      stop: () => {
        this.send({ type: "stop" });
        force ??= setTimeout(() => this.giveUp(), END_PATIENCE_MS).unref();
      },
    };
  }

  learn(host: string, addresses: string[]): void {
    this.send({ type: "names", host, addresses });
  }

  /** Resolves once nothing of it is left. */
  async close(): Promise<void> {
    if (this.isReadingInput) process.stdin.destroy();
    this.child.stdin.end();
    const isGone = await Promise.race([
      this.exited.then(() => true),
      pause(END_PATIENCE_MS, false, { ref: false }),
    ]);
    // An engine's client that was killed leaves its container running.
    if (!isGone || this.child.signalCode) await this.destroy();
  }

  /** Output that nobody reads is no reason to destroy a container, which other commands may share. */
  private giveUp(): void {
    if (this.end) this.awaited?.resolve({ type: "ended", end: this.end });
    else void this.destroy();
  }

  private async destroy(): Promise<void> {
    await this.command.destroy().catch(() => undefined);
    this.child.kill("SIGKILL");
    this.awaited?.reject(new Error("it stopped answering, and was ended"));
  }

  private send(order: Order): void {
    void this.messages?.send(order);
  }

  private async next<Type extends Report["type"]>(type: Type): Promise<Extract<Report, { type: Type }>> {
    const report = await new Promise<Report>((resolve, reject) => {
      this.awaited = { resolve, reject };
      if (this.child.exitCode !== null || this.child.signalCode)
        reject(new Error("it ended before the job began"));
    });
    if (report.type === type) return report as Extract<Report, { type: Type }>;
    throw new Error(report.type === "refused" ? report.reason : `it said "${report.type}" out of turn`);
  }

  private accept(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): void {
    stream.on("error", () => undefined).respond();
    const path = headers[":path"];
    if (path === STREAM.control && !this.messages) {
      this.messages = new Messages(stream, (report) => this.hear(report));
      return this.send({ type: "prepare", ...this.preparation, node: this.command.node });
    }
    const { stdio: [, stdout = 1, stderr = 2] = [], bridge } = this.running ?? {};
    if (!bridge) stream.destroy();
    else if (path === STREAM.stdin) this.passInput(stream);
    else if (path === STREAM.connection)
      bridge.connect(stream, JSON.parse(decodeURIComponent(String(headers[CLAIM_HEADER]))) as Claim);
    else void passOutput(stream, path === STREAM.stdout ? stdout : stderr);
  }

  private passInput(stream: ServerHttp2Stream): void {
    this.isReadingInput = true;
    process.stdin.on("error", () => stream.end()).pipe(stream);
  }

  private hear(report: Report): void {
    if (report.type === "events") return void this.running?.listener.events(report.events);
    if (report.type === "pause obeyed") return this.onPauseObeyed?.();
    if (report.type === "exited") return void (this.end = report.end);
    if (report.type !== "query") return this.awaited?.resolve(report);
    void this.running?.bridge.ask(Buffer.from(report.packet, "base64"), report.claim).then((packet) => {
      if (packet) this.send({ type: "answer", id: report.id, packet: packet.toString("base64") });
    });
  }
}

/** Closing the stream tells the inside that all is written, or that no more can be. */
async function passOutput(stream: ServerHttp2Stream, descriptor: number): Promise<void> {
  try {
    for await (const chunk of stream.iterator({ destroyOnReturn: false }))
      await writeAllLater(descriptor, chunk as Buffer);
    stream.end();
  } catch {
    stream.destroy();
  }
}
