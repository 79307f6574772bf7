/**
 * All that the console knows of Citus. Every table with an analysis's records is sharded by `analysis_id`, so one
 * worker holds all of an analysis. Users, policies, webhooks and the action log stay on the coordinator.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { getTableName, sql } from "drizzle-orm";
import pg, { type ClientBase } from "pg";
import type { Queryable } from "./client";
import * as schema from "./schema";

/** The action log is absent because Citus cannot shard a table with rules, and those keep it append-only. */
export const SHARDED_BY_ANALYSIS = [
  ...[schema.runs, schema.policyTexts, schema.runCaptures, schema.runRemovals, schema.seals],
  ...[schema.events, schema.targets, schema.batches, schema.rollups, schema.rejectedEvents],
  ...[schema.reviews, schema.approvals],
].map(getTableName);

const COMMIT_PATIENCE_MS = 5000;
const FIRST_POLL_MS = 10;
const LOCK_ATTEMPTS = 100;
const LOCK_NOT_AVAILABLE = "55P03";

/** Asked each time, because `distribute` can run while consoles do. Only a sharded table has this trigger. */
export async function isDistributed(db: Queryable): Promise<boolean> {
  const { rows } = await db.execute(sql`select from pg_trigger
    where tgrelid = to_regclass('analysis') and tgfoid = to_regproc('citus_truncate_trigger')`);
  return rows.length > 0;
}

/** Gives the number of workers, or throws the reason why the database cannot be distributed. */
export async function requireWorkers(client: ClientBase): Promise<number> {
  const extension = await client.query("select from pg_extension where extname = 'citus'");
  if (extension.rows.length === 0) {
    throw new Error(
      "it lacks Citus. Run `CREATE EXTENSION citus` in it, on the coordinator and on each worker",
    );
  }
  const { rows } = await client.query<{ isCoordinator: boolean; workers: number }>(`
    select citus_is_coordinator() as "isCoordinator",
      (select count(*)::integer from pg_dist_node where groupid <> 0 and isactive and noderole = 'primary') as workers`);
  const { isCoordinator, workers = 0 } = rows[0] ?? {};
  if (workers === 0) throw new Error("it has no worker. Add each with `SELECT citus_add_node('HOST', PORT)`");
  if (!isCoordinator) throw new Error("it is on a worker. Point DATABASE_URL at the coordinator");
  return workers;
}

/** Requests lock these tables in other orders. So this gives way before Postgres would end one of the two as deadlocked. */
async function lockTables(client: ClientBase, names: string[]): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      await client.query("savepoint locking; set local lock_timeout = '300ms'");
      await client.query(`lock table ${names.join(", ")} in access exclusive mode`);
      await client.query("set local lock_timeout = 0; release savepoint locking");
      return;
    } catch (error) {
      if (!(error instanceof pg.DatabaseError) || error.code !== LOCK_NOT_AVAILABLE) throw error;
      if (attempt === LOCK_ATTEMPTS)
        throw new Error("a long transaction, such as a backup, is using its tables");
      await client.query("rollback to savepoint locking; release savepoint locking");
    }
  }
}

/** Shards the tables that are not sharded yet, and gives their names. Call it in a transaction. */
export async function distributeTables(
  client: ClientBase,
  shards: number,
  onTable: (name: string) => void = () => undefined,
): Promise<string[]> {
  const { rows } = await client.query<{ name: string }>(
    "select logicalrelid::text as name from pg_dist_partition where partmethod = 'h'",
  );
  const wanted = ["analysis", ...SHARDED_BY_ANALYSIS].filter(
    (name) => !rows.some((row) => row.name === name),
  );
  if (wanted.length === 0) return [];
  await client.query(
    "set local statement_timeout = 0; set local citus.multi_shard_modify_mode = 'sequential'",
  );
  await lockTables(client, wanted);
  const database =
    (await client.query<{ name: string }>("select current_database() as name")).rows[0]?.name ?? "";
  for (const name of wanted) {
    onTable(name);
    await (name === "analysis"
      ? client.query("select create_distributed_table('analysis', 'id', shard_count := $1)", [shards])
      : client.query("select create_distributed_table($1, 'analysis_id', colocate_with := 'analysis')", [
          name,
        ]));
  }
  // The console turns JIT off for its own sessions, which does not reach the workers. This does.
  await client.query(`alter role current_user in database ${pg.escapeIdentifier(database)} set jit = off`);
  // Citus copies the rows and leaves the originals, which it never reads again.
  for (const name of wanted)
    await client.query("select truncate_local_data_after_distributing_table($1)", [name]);
  return wanted;
}

/** Gives each worker's answer to a query for one value. */
async function askWorkers(db: Queryable, query: string): Promise<string[]> {
  const { rows } = await db.execute<{ success: boolean; result: string }>(
    sql`select success, result from run_command_on_workers(${query})`,
  );
  const failed = rows.find(({ success }) => !success);
  if (failed) throw workerOutage(failed.result);
  return rows.map(({ result }) => result);
}

export async function bytesOnWorkers(db: Queryable): Promise<number> {
  if (!(await isDistributed(db))) return 0;
  const sizes = await askWorkers(db, "select pg_database_size(current_database())");
  return sizes.reduce((sum, size) => sum + Number(size), 0);
}

async function preparedOnWorkers(db: Queryable): Promise<string[]> {
  const lists = await askWorkers(
    db,
    "select coalesce(string_agg(gid, ' '), '') from pg_prepared_xacts where database = current_database()",
  );
  return lists.flatMap((list) => list.split(" ").filter(Boolean));
}

/** With the SQLSTATE of a lost connection, so that callers treat it as they treat any outage. */
const workerOutage = (reason: string): Error =>
  Object.assign(new Error(`A Citus worker is not ready: ${reason}`), { code: "08006" });

/**
 * A transaction that writes on several nodes commits on the coordinator first. Until the workers follow, which after
 * a crash can take a minute, a reader sees only half of it. Once this returns, every transaction that was visible
 * on the coordinator before the call is visible everywhere.
 */
export async function awaitWorkerCommits(db: Queryable): Promise<void> {
  if (!(await isDistributed(db))) return;
  const deadline = performance.now() + COMMIT_PATIENCE_MS;
  let pause = FIRST_POLL_MS;
  for (let awaited = await preparedOnWorkers(db); awaited.length > 0;) {
    if (performance.now() > deadline) throw workerOutage("it has yet to finish a transaction");
    await sleep((pause *= 1.5));
    const prepared = await preparedOnWorkers(db);
    awaited = awaited.filter((id) => prepared.includes(id));
  }
}

/**
 * Citus has no snapshot that spans its nodes. So `client`, which has begun a repeatable-read transaction and read
 * nothing yet, takes one on each node while no transaction can commit on two of them. Every transaction that spans
 * nodes writes to one of the tables that are locked for that moment, except that a webhook about an incomplete
 * run may be caught without its mark, and is then sent twice.
 */
export async function takeSnapshots(db: Queryable, client: ClientBase): Promise<void> {
  // One connection to each worker, since a second would have a snapshot of its own.
  await client.query("set local citus.multi_shard_modify_mode = 'sequential'");
  await db.transaction(async (tx) => {
    await tx.execute(sql`lock table feed_head, action_log in share mode`);
    await awaitWorkerCommits(tx);
    await client.query("select count(*) from run_removal");
  });
}
