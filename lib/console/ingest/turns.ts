import { sql } from "drizzle-orm";
import pLimit from "p-limit";
import type { Pool } from "pg";
import type { Database, Queryable } from "@/db/client";

type Work<Result> = (tx: Queryable) => Promise<Result>;
type Queue = <Result>(work: Work<Result>) => Promise<Result>;

/** After this long a group takes no more batches, so that pages get their turn. */
const GROUP_MS = 100;

const queues = new WeakMap<Pool, Queue>();

interface Waiting {
  /** Returns a callback that settles the caller's promise. Call it once the group has committed. */
  run(tx: Queryable): Promise<() => void>;
  reject(error: unknown): void;
}

/**
 * The embedded database has one connection, so it cannot share a sync between transactions as a server does.
 * Batches that are waiting therefore share one transaction, each within a savepoint of its own.
 */
function groupCommits(db: Database): Queue {
  const waiting: Waiting[] = [];
  const inTurn = pLimit(1);

  async function commitGroup(): Promise<void> {
    const group = waiting.splice(0, 1);
    if (group.length === 0) return;
    try {
      const settlers = await db.transaction(async (tx) => {
        const [until, done] = [performance.now() + GROUP_MS, [] as (() => void)[]];
        for (const { run } of group) {
          done.push(await run(tx));
          if (performance.now() < until) group.push(...waiting.splice(0, 1));
        }
        return done;
      });
      for (const settle of settlers) settle();
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
  }

  return (work) =>
    new Promise((resolve, reject) => {
      const run = (tx: Queryable): Promise<() => void> =>
        tx.transaction(work).then(
          (result) => () => resolve(result),
          async (error: unknown) => {
            // If the savepoint itself failed, `commit` would roll everything back and report no error.
            await tx.execute(sql`select 1`);
            return () => reject(error);
          },
        );
      waiting.push({ run, reject });
      void inTurn(commitGroup);
    });
}

function shareHalf(db: Database): Queue {
  const inTurn = pLimit(Math.ceil(db.$client.options.max / 2));
  return (work) => inTurn(() => db.transaction(work));
}

/**
 * Batches queue here for their share of the pool. In the pool's own queue, each query of a page would wait
 * behind every collector. An urgent one skips this queue.
 */
export function transactInTurn<Result>(db: Database, isUrgent: boolean, work: Work<Result>): Promise<Result> {
  if (isUrgent) return db.transaction(work);
  const pool = db.$client;
  const queue = queues.get(pool) ?? (pool.options.max === 1 ? groupCommits(db) : shareHalf(db));
  queues.set(pool, queue);
  return queue(work);
}
