import { isNull, sql } from "drizzle-orm";
import pLimit from "p-limit";
import { awaitWorkerCommits } from "@/db/citus";
import type { Database, Queryable } from "@/db/client";
import { batches, feedHead } from "@/db/schema";

/** What the readers of one console share. */
interface Readers {
  /** They wait their turn here, where waiting takes no connection. */
  inTurn: ReturnType<typeof pLimit>;
  /** The highest position that is known to be visible on every node. */
  settled: number;
}

const readersOf = new WeakMap<Database["$client"], Readers>();

/** Until the transaction ends, no batch is numbered. */
export async function lockFeedHead(tx: Queryable): Promise<void> {
  await tx
    .insert(feedHead)
    .values({ position: 0 })
    .onConflictDoUpdate({ target: feedHead.id, set: { id: true } });
}

async function positionCommittedBatches(db: Database): Promise<number> {
  const [waiting] = await db
    .select({ id: batches.id })
    .from(batches)
    .where(isNull(batches.position))
    .limit(1);
  if (!waiting) return (await db.select().from(feedHead))[0]?.position ?? 0;

  return db.transaction(async (tx) => {
    await lockFeedHead(tx);
    // Otherwise a batch that the previous holder numbered could still seem to wait.
    await awaitWorkerCommits(tx);
    const { rows } = await tx.execute<{ position: string }>(sql`
      with numbered as (
        update event_batch set position = (select position from feed_head) + waiting.place
        from (
          select analysis_id, id, row_number() over (order by id) as place from event_batch where position is null
        ) as waiting
        where event_batch.analysis_id = waiting.analysis_id and event_batch.id = waiting.id
        returning 1
      )
      update feed_head set position = position + (select count(*) from numbered) returning position`);
    return Number(rows[0]?.position);
  });
}

/** Numbers the batches that have committed, and gives the highest position. Any later query sees every batch up to it. */
export function advanceFeedHead(db: Database): Promise<number> {
  const readers = readersOf.get(db.$client) ?? { inTurn: pLimit(1), settled: 0 };
  readersOf.set(db.$client, readers);
  return readers.inTurn(async () => {
    const head = await positionCommittedBatches(db);
    // On Citus the head is on the coordinator, and the positions that it vouches for are on the workers.
    if (head !== readers.settled) await awaitWorkerCommits(db);
    return (readers.settled = head);
  });
}
