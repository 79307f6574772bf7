import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { distributeTables } from "@/db/citus";
import { applyMigrations, changeSchema } from "@/db/migrate";
import { openPool } from "@/db/pool";
import { binaries, OWN_FOLDER, query, startServer, type ClusterOptions } from "./postgres-server";

const SETTINGS = [
  "shared_preload_libraries=citus",
  "citus.enable_statistics_collection=off",
  // The nodes reach each other only through their Unix sockets.
  `citus.local_hostname=${OWN_FOLDER}`,
  "citus.node_conninfo=sslmode=disable",
  "citus.recover_2pc_interval=2s",
];

/** Vitest's global set-up, so that a missing Citus gives one message. */
export async function setup() {
  const server = await startServer();
  const available = "select from pg_available_extensions where name = 'citus'";
  const found = await query(server.urlOf("postgres"), available).finally(server.stop);
  if (found.length > 0) return;
  throw new Error(
    `The Postgres in ${binaries} lacks Citus. Install Citus 13.2 or later, and put the bin folder of its Postgres first on PATH.`,
  );
}

export async function distributeDatabase(url: string, shards = 4) {
  const pool = openPool({ connectionString: url, max: 1 });
  try {
    await applyMigrations(pool, resolve("drizzle"));
    await changeSchema(pool, (client) => distributeTables(client, shards));
  } finally {
    await pool.end();
  }
}

/** A coordinator and two workers, which stand in for one server. `halt` and `crash` strike the coordinator. */
export async function startCitus({
  keepIn,
  flags = ["-F"],
  settings = [],
}: ClusterOptions & { settings?: string[] } = {}) {
  const start = (name: string) => {
    if (keepIn) mkdirSync(join(keepIn, name), { recursive: true });
    const asFlags = [...SETTINGS, ...settings].flatMap((setting) => ["-c", setting]);
    return startServer({ keepIn: keepIn && join(keepIn, name), flags: [...flags, ...asFlags] });
  };
  const nodes = await Promise.all([start("coordinator"), start("worker-1"), start("worker-2")]);
  const [coordinator, ...workers] = nodes;

  async function createEmptyDatabase(wanted?: string) {
    const url = await coordinator.createDatabase(wanted);
    const name = url.split("/").at(-1)!;
    await Promise.all(workers.map((worker) => worker.createDatabase(name)));
    await Promise.all(nodes.map((node) => query(node.urlOf(name), "create extension citus")));
    await query(url, "select citus_set_coordinator_host($1, 5432)", [coordinator.folder]);
    for (const { folder } of workers) await query(url, "select citus_add_node($1, 5432)", [folder]);
    await query(url, "create extension pg_trgm");
    return url;
  }

  return {
    ...coordinator,
    workers,
    createEmptyDatabase,
    async createDatabase() {
      const url = await createEmptyDatabase();
      await distributeDatabase(url);
      return url;
    },
    async stop() {
      for (const node of nodes) await node.stop();
    },
  };
}
