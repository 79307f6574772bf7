import { fork } from "node:child_process";
import type { Pool } from "pg";
import { openPool } from "../pool";
import type { ChildReport } from "./child";

export interface OpenDatabase {
  pool: Pool;
  close(): Promise<void>;
}

const UPKEEP_INTERVAL_MS = 60_000;
/** Under retention the table stops growing, and only a vacuum lets new events reuse the space. */
const MAX_EVENTS_BETWEEN_UPKEEPS = 500_000;

/** `onLost` is called if the database's process ends before `close`. */
export async function startEmbedded(
  childScript: string,
  dataDir: string,
  onLost: (how: string) => void,
): Promise<OpenDatabase> {
  const child = fork(childScript, [dataDir], { execArgv: [], stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const ended = new Promise<string>((resolve) => {
    child.once("exit", (code, signal) => resolve(`its process ended with ${signal ?? `status ${code}`}`));
    child.once("error", (error) => resolve(error.message));
  });
  const report = await Promise.race([
    new Promise<ChildReport>((resolve) => child.once("message", resolve)),
    ended.then((failure) => ({ failure })),
  ]);
  if ("failure" in report) throw new Error(report.failure);

  // Exactly one connection: PGlite has one session, and would mix the transactions of several.
  const pool = openPool({
    host: report.socketFolder,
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
  void ended.then((how) => closing || onLost(how));

  return {
    pool,
    async close() {
      closing = true;
      clearInterval(upkeep);
      await pool.end();
      if (child.connected) child.disconnect();
      await ended;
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
