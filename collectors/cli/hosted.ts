// The collector's side of `auditedRun`.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { SIGNAL } from "../linux/constants";
import { followEvents } from "../recorder/run-log";
import { unstartedResult } from "../run/result";
import { GateThread } from "../sandbox/gate/thread";
import {
  CHANNEL_DESCRIPTOR,
  hasRoom,
  readLines,
  type CollectorMessage,
  type HostMessage,
  type RunRequest,
} from "./channel";
import { JobControl } from "./job-control";
import { runJob, type Ending } from "./run-job";

/** How long an aborted job gets to tidy up. */
const GRACE_MS = 2000;

function savePolicy(yaml: string): string {
  const folder = mkdtempSync(join(tmpdir(), "sandbox-audit-policy-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, "inline.yaml");
  writeFileSync(file, yaml);
  return file;
}

class HostedRun {
  private readonly gate = new GateThread();
  private readonly channel = new Socket({ fd: CHANNEL_DESCRIPTOR });
  private isAsked = false;
  private isCalledOff = false;
  private signal: ((number: number) => void) | undefined;
  private lastSeq = 0;

  listen(): void {
    // A channel that breaks also closes.
    this.channel.on("error", () => {});
    this.channel.on("close", () => (this.isAsked ? this.callOff(SIGNAL.SIGKILL) : void this.exit()));
    readLines(this.channel, (line) => {
      const message = JSON.parse(line) as HostMessage;
      if (message.type === "run") void this.serve(message);
      else this.abort();
    });
  }

  private async serve(request: RunRequest): Promise<void> {
    this.isAsked = true;
    const ending = await this.run(request).catch((error: unknown): Ending => {
      const outcome = error instanceof UserError ? "refused" : "failed";
      const result = unstartedResult(randomUUID(), outcome, EXIT.collectorFailed, messageOf(error));
      return { result, violationsBlock: "" };
    });
    await new Promise((resolve) => this.send({ type: "ended", ...ending, lastSeq: this.lastSeq }, resolve));
    await this.exit();
  }

  private async run({
    command,
    flags,
    policyYaml,
    nodeOptions,
    maxQueuedBytes,
  }: RunRequest): Promise<Ending> {
    if (nodeOptions !== undefined) process.env.NODE_OPTIONS = nodeOptions;
    followEvents((event, line) => {
      this.lastSeq = event.seq;
      // The job never waits for a busy host, which learns from `seq` what it has missed.
      if (hasRoom(this.channel.writableLength, maxQueuedBytes, event)) this.write(line);
    });
    const policy = policyYaml === undefined ? flags.policy : savePolicy(policyYaml);
    return runJob(command, { ...flags, policy }, this.gate, (signal) => {
      this.signal = signal;
      new JobControl(signal);
      return {
        began: (runId) => this.send({ type: "began", runId }),
        notice: (line) => this.send({ type: "notice", line }),
        // No shell would resume the collector, so it does not stop when the job does.
        suspended: () => {},
      };
    });
  }

  private abort(): void {
    this.callOff(SIGNAL.SIGTERM);
    setTimeout(() => this.callOff(SIGNAL.SIGKILL), GRACE_MS);
  }

  private callOff(signal: number): void {
    this.isCalledOff = true;
    this.signal?.(signal);
  }

  private send(message: CollectorMessage, done?: (error?: unknown) => void): void {
    this.write(JSON.stringify(message), done);
  }

  /** `done` is called also if the host has gone. */
  private write(line: string, done?: (error?: unknown) => void): void {
    if (!this.channel.writable) return done?.();
    this.channel.write(`${line}\n`, done);
  }

  private async exit(): Promise<void> {
    await this.gate.close();
    // A dry run with no gate leaves the job's children running. They are in the group that the collector leads.
    if (this.isCalledOff) process.once("exit", () => process.kill(-process.pid, "SIGKILL"));
    process.exit(0);
  }
}

export function runForHost(): void {
  new HostedRun().listen();
}
