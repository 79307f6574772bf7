import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "@playwright/test";
import { seedEmptyDatabase } from "../../tests/support/empty-database";

const CLI = resolve("dist/cli.js");
export const DECOY_TEXT = "decoy-key-material";

/** The built product in a folder of its own, driven only through its command line and HTTP. */
export class Product {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), "sandbox-audit-e2e-")));
  readonly home = join(this.folder, "home");
  readonly scratch = join(this.folder, "scratch");
  readonly decoyKey = join(this.home, ".ssh", "id_ed25519");
  readonly adminToken = randomBytes(24).toString("hex");
  readonly env = {
    PATH: process.env.PATH,
    HOME: this.home,
    SANDBOX_AUDIT_HOME: join(this.folder, "own"),
    SANDBOX_AUDIT_SENDER: "off",
  };

  /** What the console has printed since it last started. */
  output = "";
  url = "";
  private server?: ChildProcess;

  constructor() {
    mkdirSync(join(this.home, ".ssh"), { recursive: true });
    mkdirSync(this.scratch);
    writeFileSync(this.decoyKey, DECOY_TEXT);
  }

  async start(command: "serve" | "demo" = "serve", settings: Record<string, string> = {}, port = "0") {
    if (command === "serve" && !this.server) await seedEmptyDatabase(this.env.SANDBOX_AUDIT_HOME);
    const env = { ...this.env, ...settings, SANDBOX_AUDIT_ADMIN_TOKEN: this.adminToken };
    const server = spawn(process.execPath, [CLI, command, "--port", port], { env });
    this.server = server;
    this.output = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (this.output += text));
    const lastLine = command === "demo" ? /Ctrl-C/ : /ready at \S+\n/;
    await expect
      .poll(() => server.exitCode !== null || lastLine.test(this.output), { timeout: 120_000 })
      .toBe(true);
    expect(server.exitCode, this.output).toBeNull();
    this.url = /ready at (\S+)/.exec(this.output)![1]!;
  }

  get setupLink() {
    return /http\S+\/setup\?\S+/.exec(this.output)![0];
  }

  async stop() {
    if (!this.server || this.server.exitCode !== null || this.server.signalCode !== null) return;
    this.server.kill("SIGTERM");
    await once(this.server, "exit");
  }

  /** At the same address. */
  async restart() {
    await this.stop();
    await this.start("serve", {}, new URL(this.url).port);
  }

  async dispose() {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Runs a shell script under the collector, which finds the console through the config that `serve` left. */
  run(analysisId: string, script: string, ...args: string[]) {
    return this.runWith({}, analysisId, script, ...args);
  }

  runWith(env: Record<string, string>, analysisId: string, script: string, ...args: string[]) {
    return this.collect(["--analysis-id", analysisId], env, script, args);
  }

  runUnder(policy: string, analysisId: string, script: string, ...args: string[]) {
    return this.collect(["--analysis-id", analysisId, "--policy", policy], {}, script, args);
  }

  async collect(options: string[], env: Record<string, string>, script: string, args: string[]) {
    const argv = [CLI, "run", ...options, "--", "sh", "-c", script, "sh", ...args];
    const collector = spawn(process.execPath, argv, {
      cwd: this.scratch,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    let [stdout, stderr] = ["", ""];
    collector.stdout.on("data", (text) => (stdout += text));
    collector.stderr.on("data", (text) => (stderr += text));
    const [status] = await once(collector, "close");
    return { status, stdout, stderr, link: /http\S+\/senate\/runs\/[\w-]+/.exec(stderr)?.[0] };
  }

  /** Delivers what a run left in the spool. */
  async flush() {
    const flush = spawn(process.execPath, [CLI, "flush"], { env: this.env, stdio: "ignore" });
    expect(await once(flush, "close")).toEqual([0, null]);
  }

  async quarantine(analysisId: string) {
    const result = await this.run(analysisId, 'cat "$1"; echo carried on', this.decoyKey);
    expect(result.status, result.stderr).toBe(123);
    return result;
  }

  async api(path: string, body?: unknown, method = body ? "POST" : "GET") {
    const reply = await fetch(`${this.url}/api/senate/${path}`, {
      method,
      headers: { authorization: `Bearer ${this.adminToken}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
    const json = await reply.json();
    expect(reply.ok, JSON.stringify(json)).toBe(true);
    return json;
  }

  /** A new user who has not yet opened their invitation. */
  async invite(role: string, name = `Test ${role}`) {
    const email = `${role}-${randomBytes(4).toString("hex")}@console.test`;
    const { user, link } = await this.api("users", { name, email, role });
    return { id: user.id as string, name, email, link: link as string };
  }

  async headersOf(role: string) {
    const { token } = await this.api("tokens", { name: `A ${role}`, role });
    return { authorization: `Bearer ${token}` };
  }
}
