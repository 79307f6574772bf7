import { spawn, type ChildProcess } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { seedEmptyDatabase } from "./empty-database";
import { skipPostgres, startPostgres } from "./postgres";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

export interface TestConsoleOptions {
  /**
   * `postgres` starts a private cluster for this console. That is the default, being the quicker to start,
   * unless a `home`, `args` or a `DATABASE_URL` is given.
   */
  database?: "embedded" | "postgres";
  /** A SANDBOX_AUDIT_HOME that outlives the console. Default: a temporary one. */
  home?: string;
  env?: Record<string, string>;
  args?: string[];
}

export interface ApiOptions {
  /** Default: POST with a body, else GET. */
  method?: string;
  /** Sent as JSON, unless it is already a string. */
  body?: unknown;
  /** Default: the admin token. `null` sends none. */
  token?: string | null;
  headers?: Record<string, string>;
}

export interface TestConsole {
  url: string;
  adminToken: string;
  setupUrl: string | undefined;
  /** Its SANDBOX_AUDIT_HOME. A collector given the same one finds the console by itself. */
  home: string;
  databaseUrl: string | undefined;
  process: ChildProcess;
  exited: Promise<number | null>;
  output(): string;
  api(path: string, options?: ApiOptions): Promise<{ status: number; headers: Headers; body: any }>;
  createToken(role: string): Promise<string>;
  stop(): Promise<void>;
}

/** Runs the built `serve` on a free port. If it exits instead, rejects with its status and output. */
export async function startTestConsole(options: TestConsoleOptions = {}): Promise<TestConsole> {
  const home = options.home ?? mkdtempSync(join(tmpdir(), "audit-console-"));
  const hasOwnData = options.home || options.args || options.env?.DATABASE_URL;
  const database = options.database ?? (hasOwnData || skipPostgres ? "embedded" : "postgres");
  const postgres = database === "postgres" ? await startPostgres() : undefined;
  const databaseUrl = options.env?.DATABASE_URL ?? (await postgres?.createDatabase());
  if (!databaseUrl && !options.home) await seedEmptyDatabase(home);
  const adminToken = randomBytes(24).toString("hex");

  const env: NodeJS.Dict<string> = {
    PATH: process.env.PATH,
    SANDBOX_AUDIT_HOME: home,
    SANDBOX_AUDIT_ADMIN_TOKEN: adminToken,
    DATABASE_URL: databaseUrl,
    ...options.env,
  };
  const child = spawn(process.execPath, [CLI, "serve", "--port", "0", ...(options.args ?? [])], {
    cwd: tmpdir(),
    env: env as NodeJS.ProcessEnv,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const exited = new Promise<number | null>((resolve) => child.once("close", resolve));

  async function stop() {
    child.kill("SIGTERM");
    await exited;
    await postgres?.stop();
    if (!options.home) rmSync(home, { recursive: true, force: true });
  }

  let output = "";
  const ready = new Promise<string>((resolve) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        output += text;
        const url = /ready at (\S+)\n/.exec(output)?.[1];
        if (url) resolve(url);
      });
    }
  });
  const url = await Promise.race([ready, exited]);
  if (typeof url !== "string") {
    await stop();
    throw new Error(`serve exited with ${url}: ${output}`);
  }

  const api: TestConsole["api"] = async (path, { method, body, token = adminToken, headers } = {}) => {
    const response = await fetch(url + path, {
      method: method ?? (body === undefined ? "GET" : "POST"),
      headers: {
        "content-type": "application/json",
        ...(token && { authorization: `Bearer ${token}` }),
        ...headers,
      },
      body: typeof body === "string" ? body : JSON.stringify(body),
      redirect: "manual",
    });
    const isJson = /json(;|$)/.test(response.headers.get("content-type") ?? "");
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  };

  return {
    url,
    adminToken,
    setupUrl: /\S+\/setup\?token=\S+/.exec(output)?.[0],
    home,
    databaseUrl,
    process: child,
    exited,
    output: () => output,
    api,
    createToken: async (role) =>
      (await api("/api/senate/tokens", { body: { name: `test ${role}`, role } })).body.token,
    stop,
  };
}
