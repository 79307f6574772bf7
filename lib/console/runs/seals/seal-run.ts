import { and, eq, inArray } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { runs, seals } from "@/db/schema";
import type { JobContext } from "@/lib/console/base/job-runner";
import type { SealKeys } from "@/lib/console/base/seal-keys";
import { lockAnalysis } from "@/lib/console/records/analysis-lock";
import type { RunRow } from "@/lib/console/records/run";
import { changedFields, chainFault, recordDigests, SEAL_TYPE, type EventChain } from "@/lib/evidence/seal";
import { keyIdOf } from "@/lib/evidence/signing";
import { readSeal, writeSeal } from "./rows";
import { readChain, readRecord } from "./sealed-run";

/** A larger run is sealed in the background, so that its collector need not wait. */
const MAX_EVENTS_SEALED_AT_ONCE = 10_000;
const MAX_RUNS_PER_SWEEP = 100;

interface StoredBatch {
  /** The run as the batch left it, but for its count of events. */
  run: RunRow;
  /** No earlier batch had ended the run. */
  endsRun: boolean;
  accepted: number;
  batchId: number | undefined;
}

async function seal(tx: Queryable, run: RunRow, chain: EventChain, keys: SealKeys): Promise<void> {
  if (!keys.signing) return;
  const record = recordDigests(await readRecord(tx, run));
  const sealed = { run_id: run.id, record, events: chain.length, chain: chain.head };
  await writeSeal(tx, run, keys.signing, { type: SEAL_TYPE, ...sealed, sealed_at: new Date().toISOString() });
}

/** For ingest, which holds the analysis's lock. */
export async function sealAfterBatch(tx: Queryable, batch: StoredBatch, keys: SealKeys): Promise<void> {
  const { run, accepted } = batch;
  if (!run.finishedAt || !keys.signing || !(await needsSeal(tx, batch, keys))) return;
  if (run.eventCount + accepted > MAX_EVENTS_SEALED_AT_ONCE) await writeSeal(tx, run, keys.signing);
  else await seal(tx, run, await readChain(tx, run), keys);
}

/** A late batch renews a seal only if that still holds for what came before, so it cannot launder a change. */
async function needsSeal(
  tx: Queryable,
  { run, endsRun, accepted, batchId }: StoredBatch,
  keys: SealKeys,
): Promise<boolean> {
  const stored = await readSeal(tx, run, keys);
  if (stored.state !== "signed") return stored.state === "none" && endsRun;
  const { statement } = stored.signed;
  const changed = changedFields(statement, await readRecord(tx, run));
  // A batch can fill in a field, and never alter one.
  if (changed.some((name) => name in statement.record) || accepted + changed.length === 0) return false;
  return chainFault(statement, await readChain(tx, run, { exceptBatch: batchId })) === undefined;
}

export async function sealDueRuns({ db, signal }: JobContext, keys: SealKeys): Promise<void> {
  if (!keys.signing) return;
  const due = await db
    .select({ run: runs })
    .from(seals)
    .innerJoin(runs, and(eq(runs.analysisId, seals.analysisId), eq(runs.id, seals.runId)))
    .where(and(eq(seals.isDue, true), inArray(seals.keyId, keys.trusted.map(keyIdOf))))
    .limit(MAX_RUNS_PER_SWEEP);
  for (const { run } of due) {
    if (signal.aborted) return;
    if ((await readSeal(db, run, keys)).state !== "due") continue;
    // Outside the lock, which would hold up the analysis's other runs. A batch that comes meanwhile shows in the count.
    const chain = await readChain(db, run);
    await db.transaction(async (tx) => {
      await lockAnalysis(tx, run.analysisId);
      const [now] = await tx
        .select()
        .from(runs)
        .where(and(eq(runs.analysisId, run.analysisId), eq(runs.id, run.id)));
      if (now?.eventCount === run.eventCount && (await readSeal(tx, run, keys)).state === "due")
        await seal(tx, now, chain, keys);
    });
  }
}
