import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { killWithChildren } from "./kill";

export interface TestPostgres {
  /** The URL of a new database for a console. Under Citus its tables are there, and distributed. */
  createDatabase(): Promise<string>;
  /** The URL of a new database with no tables. */
  createEmptyDatabase(): Promise<string>;
  urlOf(database: string): string;
  /** Shuts the server down and keeps its data. */
  halt(): Promise<void>;
  /** SIGKILL for the server and all its backends. `resume` then recovers. */
  crash(): Promise<void>;
  resume(): Promise<void>;
  stop(): Promise<void>;
  /** The other nodes, under Citus. */
  workers?: TestPostgres[];
}

export interface ClusterOptions {
  /** A folder that outlives the server. A cluster that is already there is started again. */
  keepIn?: string;
  /** For the server. By default it does not fsync. */
  flags?: string[];
  port?: number;
}

const DEBIAN_ROOT = "/usr/lib/postgresql";

function findBinaries() {
  const versions = existsSync(DEBIAN_ROOT)
    ? readdirSync(DEBIAN_ROOT).sort((a, b) => Number(b) - Number(a))
    : [];
  const folders = [
    ...(process.env.PATH ?? "").split(delimiter),
    ...versions.map((v) => join(DEBIAN_ROOT, v, "bin")),
  ];
  return folders.find((folder) => ["initdb", "postgres"].every((name) => existsSync(join(folder, name))));
}

export const binaries = findBinaries();

/** In a flag, it stands for the folder that has the server's socket. */
export const OWN_FOLDER = "<own folder>";

/** Postgres refuses to run as root. In a user namespace whose only user is root, it gets one of its own. */
function clusterOwner(): { owner?: { uid: number; gid: number }; wrapper: string[] } {
  if (process.getuid?.() !== 0) return { wrapper: [] };
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  const owner = { uid: id("-u"), gid: id("-g") };
  if (spawnSync("true", { ...owner, cwd: "/" }).status === 0) return { owner, wrapper: [] };
  return { wrapper: ["unshare", `--map-user=${owner.uid}`, `--map-group=${owner.gid}`] };
}

export async function query(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A private cluster that listens only on a Unix socket in its own temporary folder. */
export async function startServer({ keepIn, flags = ["-F"], port = 5432 }: ClusterOptions = {}) {
  if (!binaries)
    throw new Error("Postgres is not installed: no initdb on PATH or under /usr/lib/postgresql.");
  const folder = keepIn ?? mkdtempSync(join(tmpdir(), "audit-pg-"));
  const { owner, wrapper } = clusterOwner();
  const command = (name: string, args: string[]) => {
    const [program, ...rest] = [...wrapper, join(binaries, name), ...args];
    return [program!, rest] as const;
  };
  if (owner) chownSync(folder, owner.uid, owner.gid);
  const options = { ...owner, cwd: folder };
  const data = join(folder, "data");
  const initArguments = [
    "-D",
    data,
    "-U",
    "postgres",
    "-A",
    "trust",
    "-E",
    "UTF8",
    "--no-locale",
    "--no-sync",
  ];
  if (!existsSync(data)) execFileSync(...command("initdb", initArguments), { ...options, stdio: "pipe" });
  const urlOf = (database: string) => `postgres://postgres@${encodeURIComponent(folder)}:${port}/${database}`;

  async function launch() {
    const serverArguments = [
      "-D",
      data,
      "-k",
      folder,
      "-p",
      String(port),
      "-h",
      "",
      ...flags.map((flag) => flag.replace(OWN_FOLDER, folder)),
    ];
    const server = spawn(...command("postgres", serverArguments), { ...options, stdio: "ignore" });
    const exited = once(server, "exit");
    while (!(await query(urlOf("postgres"), "select").catch(() => undefined))) {
      if (server.exitCode !== null) throw new Error(`Postgres exited with status ${server.exitCode}.`);
      await sleep(50);
    }
    return async (isCrash = false) => {
      if (isCrash) await killWithChildren(server.pid!);
      else server.kill("SIGINT");
      await exited;
    };
  }

  let halt = await launch();
  async function createDatabase(name = `test_${randomUUID().replaceAll("-", "")}`) {
    await query(urlOf("postgres"), `create database ${name}`);
    return urlOf(name);
  }
  return {
    folder,
    createDatabase,
    createEmptyDatabase: createDatabase,
    urlOf,
    halt: () => halt(),
    crash: () => halt(true),
    async resume() {
      halt = await launch();
    },
    async stop() {
      await halt();
      if (!keepIn) rmSync(folder, { recursive: true, force: true });
    },
  };
}
