import { fork, type ChildProcess } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Pool } from "pg";
import { openPool } from "../pool";
import { DISK_FULL_STATUS, SOCKET_NAME, type ChildReport } from "./protocol";

export interface OpenDatabase {
  pool: Pool;
  close(): Promise<void>;
}

interface EmbeddedHooks {
  /** The database's process has ended before `close`, and for good. */
  onLost(how: string): void;
  /** The database has stopped because its disk is full, or has started again. */
  onFull?(isFull: boolean): void;
  /** Whether a full disk has room again. If this hook is absent, the database does not restart after one. */
  hasRoom?(): boolean;
}

const UPKEEP_INTERVAL_MS = 60_000;
/** Under retention the table stops growing, and only a vacuum lets new events reuse the space. */
const MAX_EVENTS_BETWEEN_UPKEEPS = 500_000;
const ROOM_CHECK_MS = 500;
const LONGEST_PAUSE_MS = 30_000;
const MAX_SOCKET_PATH_BYTES = 103;
const DISK_FULL = "its disk is full";

const fits = (folder: string): boolean =>
  Buffer.byteLength(join(folder, SOCKET_NAME)) <= MAX_SOCKET_PATH_BYTES;

/** Inside the data folder when the path fits, since the collector keeps jobs out of there. */
function chooseSocketFolder(dataDir: string): string {
  const [beside, prefix] = [join(dataDir, "socket"), "sandbox-audit-"];
  return fits(beside)
    ? beside
    : mkdtempSync(join(fits(join(tmpdir(), `${prefix}XXXXXX`)) ? tmpdir() : "/tmp", prefix));
}

interface Started {
  child: ChildProcess;
  /** Why it never came to serve. */
  failure: Promise<string | undefined>;
  ended: Promise<string>;
}

function startChild(script: string, args: string[]): Started {
  const child = fork(script, args, { execArgv: [], stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const ended = new Promise<string>((resolve) => {
    child.once("exit", (code, signal) =>
      resolve(code === DISK_FULL_STATUS ? DISK_FULL : `its process ended with ${signal ?? `status ${code}`}`),
    );
    child.once("error", (error) => resolve(error.message));
  });
  const reported = new Promise<ChildReport>((resolve) => child.once("message", resolve));
  return { child, ended, failure: Promise.race([reported.then(({ failure }) => failure), ended]) };
}

export async function startEmbedded(
  script: string,
  dataDir: string,
  hooks: EmbeddedHooks,
): Promise<OpenDatabase> {
  const socketFolder = chooseSocketFolder(dataDir);
  const removeTemporary = (): void => {
    if (!socketFolder.startsWith(`${dataDir}/`)) rmSync(socketFolder, { recursive: true, force: true });
  };
  let started = startChild(script, [dataDir, socketFolder]);
  const failure = await started.failure;
  if (failure) {
    removeTemporary();
    throw new Error(failure);
  }

  // Exactly one connection: PGlite has one session, and would mix the transactions of several.
  const pool = openPool({
    host: socketFolder,
    port: 5432,
    user: "postgres",
    database: "postgres",
    ssl: false,
    max: 1,
    idleTimeoutMillis: 0,
    connectionTimeoutMillis: 60_000,
  });
  const upkeep = scheduleUpkeep(pool);
  let closing = false;

  async function outlastFullDisks(): Promise<void> {
    for (let pauseMs = 0; ;) {
      const startedAt = Date.now();
      const how = await started.ended;
      if (closing) return;
      if (how !== DISK_FULL || !hooks.hasRoom) return hooks.onLost(how);
      hooks.onFull?.(true);
      // A quota is full while the disk seems to have room, so each quick relapse doubles the wait.
      pauseMs =
        Date.now() - startedAt > LONGEST_PAUSE_MS
          ? 0
          : Math.min(2 * pauseMs + ROOM_CHECK_MS, LONGEST_PAUSE_MS);
      await sleep(pauseMs, undefined, { ref: false });
      do await sleep(ROOM_CHECK_MS);
      while (!closing && !hooks.hasRoom());
      if (closing) return;
      started = startChild(script, [dataDir, socketFolder, "restart"]);
      if (!(await started.failure)) hooks.onFull?.(false);
    }
  }
  void outlastFullDisks();

  return {
    pool,
    async close() {
      closing = true;
      clearInterval(upkeep);
      await pool.end();
      if (started.child.connected) started.child.disconnect();
      await started.ended;
      removeTemporary();
    },
  };
}

/** PGlite has no autovacuum, and without statistics its plans decay as the events grow. */
function scheduleUpkeep(pool: Pool): NodeJS.Timeout {
  let eventsAtLastUpkeep = 0;
  const upkeepIfGrown = async (): Promise<void> => {
    const { rows } = await pool.query<{ last_value: string }>(
      "select last_value from sandbox_audit_event_id_seq",
    );
    const events = Number(rows[0]?.last_value);
    if (events < eventsAtLastUpkeep + Math.min(eventsAtLastUpkeep * 0.2 + 1000, MAX_EVENTS_BETWEEN_UPKEEPS))
      return;
    await pool.query("vacuum analyze");
    eventsAtLastUpkeep = events;
  };
  return setInterval(() => {
    upkeepIfGrown().catch((error: unknown) =>
      console.error(`sandbox-audit: database upkeep failed: ${error}`),
    );
  }, UPKEEP_INTERVAL_MS).unref();
}
