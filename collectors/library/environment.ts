import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import type { EnvironmentStatus } from "../backends/container/environment-status";
import { builtFile } from "../linux/built-files";
import { auditedRun, type AuditedRun } from "./audited-run";
import type { AuditedRunOptions } from "./run-options";

const EXEC_TIMEOUT_MS = 600_000;
const OWN_PREFIX = /^sandbox-audit: /;

/** A folder's long-lived container, as `sandbox-audit env` keeps it. It outlives this object, until `stop`. */
export class ContainerEnvironment {
  private readonly options: AuditedRunOptions;

  /** `cwd` is the project. All options are the defaults of every `exec`. */
  constructor(options: AuditedRunOptions = {}) {
    this.options = { ...options, cwd: resolve(options.cwd ?? ".") };
  }

  async status(): Promise<EnvironmentStatus> {
    return JSON.parse(await this.command(["status", "--json", ...this.source()])) as EnvironmentStatus;
  }

  /** Renews a stale image for the next command. If it rejects, the old one goes on working. */
  async build(onProgress?: (line: string) => void): Promise<EnvironmentStatus> {
    return JSON.parse(
      await this.command(["build", "--json", ...this.source()], onProgress),
    ) as EnvironmentStatus;
  }

  /** An audited run, of ten minutes at most unless `timeoutMs` says otherwise. The first builds the image. */
  exec(
    command: readonly string[],
    options: Omit<AuditedRunOptions, "cwd" | "image" | "dockerfile"> = {},
  ): AuditedRun {
    const timeoutMs = options.timeoutMs ?? this.options.timeoutMs ?? EXEC_TIMEOUT_MS;
    return auditedRun(command, { ...this.options, ...options, timeoutMs, keepContainer: true });
  }

  async stop(): Promise<void> {
    await this.command(["stop"]);
  }

  private source(): string[] {
    const { image, dockerfile } = this.options;
    return [
      ...(image === undefined ? [] : [`--image=${image}`]),
      ...(dockerfile === undefined ? [] : [`--dockerfile=${dockerfile}`]),
    ];
  }

  private command(args: string[], onLine?: (line: string) => void): Promise<string> {
    const { cwd, collectorEnv = process.env } = this.options;
    const env = { ...collectorEnv, NODE_OPTIONS: undefined } as unknown as NodeJS.ProcessEnv;
    return new Promise((done, fail) => {
      const settings = { cwd, env, maxBuffer: Infinity };
      const child = execFile(
        process.execPath,
        [builtFile("cli.js"), "env", ...args],
        settings,
        (error, stdout, stderr) => {
          if (!error) return done(stdout);
          fail(new Error(stderr.trim().split("\n").at(-1)?.replace(OWN_PREFIX, "") || error.message));
        },
      );
      if (child.stderr && onLine)
        createInterface(child.stderr).on("line", (line) => onLine(line.replace(OWN_PREFIX, "")));
    });
  }
}
