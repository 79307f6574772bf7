import { eq } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { analyses, rejectedEvents } from "@/db/schema";
import { STATEMENT_TIME } from "@/db/schema/columns";
import { isImported } from "@/lib/events/imported";
import { isAtLeast, type AnalysisStatus, type IngestReply } from "@/lib/events/types";
import type { Context } from "../base/context";
import { DISK_IS_FULL } from "../base/disk";
import { AppError, describeIssues, parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { databaseDisk } from "../base/runtime";
import type { SealKeys } from "../base/seal-keys";
import { refuseWhileRemoving } from "../operations/retention/removals";
import { DEFAULT_QUARANTINE_AT } from "../records/run";
import { readHoldsVersion } from "../runs/analyses/holds";
import { settleAfterBatch } from "../runs/completeness";
import { sealAfterBatch } from "../runs/seals/seal-run";
import { batchSchema, incomingEventSchema, seqSchema, type Batch, type IncomingEvent } from "./batch";
import { refuseUnlessResent } from "./others-runs";
import { quarantine } from "./quarantine";
import { replaceDryRuns } from "./replace-dry-runs";
import { findKnownRun, mayAddTo, refuseTakenId, saveRun } from "./save-run";
import { storeEvents } from "./store-events";
import { transactInTurn } from "./turns";

interface Rejection {
  index: number;
  message: string;
  seq: number | undefined;
}

export async function ingestBatch(ctx: Context, input: Batch, sealKeys?: SealKeys): Promise<IngestReply> {
  requireRole(ctx.actor, "collector");
  return storeBatch(ctx, input, sealKeys);
}

/**
 * One transaction: the run, its events and rollups, any quarantine, and its seal. Sending a batch again changes
 * nothing. The caller has checked the role.
 */
export async function storeBatch(ctx: Context, input: Batch, sealKeys?: SealKeys): Promise<IngestReply> {
  const batch = parse(batchSchema, input);
  const { valid, rejected } = sift(batch.events);
  const analysisId = batch.run.analysis_id;
  const refusals = rejected.map(({ index, message }) => ({ index, message }));

  const threshold = batch.run.quarantine_at ?? DEFAULT_QUARANTINE_AT;
  const isStop =
    batch.run.mode === "enforce" &&
    valid.length === 1 &&
    valid.every(({ severity }) => isAtLeast(severity, threshold));
  if (databaseDisk()?.takesBatch({ isStop }) === false) throw new AppError("unavailable", DISK_IS_FULL);

  const reply = await transactInTurn(ctx.db, isStop, async (tx): Promise<IngestReply> => {
    let status = await lockAnalysis(tx, analysisId);
    const nothingNew = { accepted: 0, duplicates: valid.length, rejected: refusals, analysis_status: status };
    const known = await findKnownRun(tx, batch.run);
    // An imported run's id is derived from its content, so importing a finished one again adds nothing.
    if (known?.finishedAt && isImported(known) && isImported(batch.run))
      return { ...nothingNew, review_id: known.reviewId };
    if (known && !(await mayAddTo(tx, ctx.actor, known, batch.run))) {
      await refuseUnlessResent(tx, batch.run, known.senderId, valid);
      return nothingNew;
    }
    const endsRun = Boolean(batch.run.finished_at) && !known?.finishedAt;
    const run = await saveRun(tx, ctx.actor, batch.run);
    if (!known) {
      await refuseTakenId(tx, batch.run);
      await refuseWhileRemoving(tx, run);
      await tx.update(analyses).set({ updatedAt: STATEMENT_TIME }).where(eq(analyses.id, analysisId));
    }

    const { accepted, batchId, worst } = await storeEvents(tx, run, valid);
    const places = rejected.flatMap(({ seq, message }) =>
      seq ? { analysisId, runId: run.id, seq, message } : [],
    );
    if (places.length > 0) await tx.insert(rejectedEvents).values(places).onConflictDoNothing();
    await settleAfterBatch(tx, run);
    if (sealKeys) await sealAfterBatch(tx, { run, endsRun, accepted, batchId }, sealKeys);
    if (endsRun) await replaceDryRuns(tx, run);

    const isViolation = ({ severity }: Pick<IncomingEvent, "severity">): boolean =>
      run.mode === "enforce" && isAtLeast(severity, run.quarantineAt ?? DEFAULT_QUARANTINE_AT);
    if (worst && isViolation(worst)) {
      status = (await quarantine(tx, ctx.actor, run, worst.seq, valid.filter(isViolation))) ?? status;
    }
    return {
      accepted,
      duplicates: valid.length - accepted,
      rejected: refusals,
      analysis_status: status,
      ...(isImported(run)
        ? { review_id: (await findKnownRun(tx, batch.run))?.reviewId }
        : { holds_version: await readHoldsVersion(tx) }),
    };
  });
  if (reply.accepted > 0 && !isStop) databaseDisk()?.noteWrite();
  return reply;
}

const compiledEventSchema = z.compile(incomingEventSchema);
const numbered = z.object({ seq: seqSchema });

function sift(events: unknown[]): { valid: IncomingEvent[]; rejected: Rejection[] } {
  const valid: IncomingEvent[] = [];
  const rejected: Rejection[] = [];
  events.forEach((event, index) => {
    const result = compiledEventSchema.safeParse(event);
    if (result.success) valid.push(result.data);
    else
      rejected.push({
        index,
        message: describeIssues(result.error),
        seq: numbered.safeParse(event).data?.seq,
      });
  });
  return { valid, rejected };
}

/** Creates the analysis if it is new. Racing batches and verdicts queue on its row. */
async function lockAnalysis(tx: Queryable, id: string): Promise<AnalysisStatus> {
  const [row] = await tx
    .select({ status: analyses.status })
    .from(analyses)
    .where(eq(analyses.id, id))
    .for("no key update");
  if (row) return row.status;
  await tx.insert(analyses).values({ id }).onConflictDoNothing();
  return lockAnalysis(tx, id);
}
