import pLimit, { type LimitFunction } from "p-limit";
import type { Pool } from "pg";
import type { Database, Queryable } from "@/db/client";

const turns = new WeakMap<Pool, LimitFunction>();

/**
 * Batches share half of the pool, and queue here for it. In the pool's own queue, each query of a page
 * would wait behind every collector.
 */
export function transactInTurn<Result>(
  db: Database,
  work: (tx: Queryable) => Promise<Result>,
): Promise<Result> {
  const pool = db.$client;
  const inTurn = turns.get(pool) ?? pLimit(Math.ceil(pool.options.max / 2));
  turns.set(pool, inTurn);
  return inTurn(() => db.transaction(work));
}
