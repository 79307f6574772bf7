import { createHash } from "node:crypto";
import { and, eq, isNotNull, ne, sql, type SQL } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Queryable } from "@/db/client";
import { apiTokens, policyTexts, runCaptures, runs } from "@/db/schema";
import { STATEMENT_TIME } from "@/db/schema/columns";
import { AppError } from "../base/errors";
import type { Actor } from "../base/roles";
import type { RunRow } from "../records/run";
import { isImported } from "@/lib/events/imported";
import type { IncomingRun } from "./batch";

/** Any batch may supply these. The first value stays, so a run's record cannot be rewritten later. */
const WRITE_ONCE = [
  "labels",
  "isolation",
  "home",
  "scratch",
  "collectorVersion",
  "policyName",
  "policySource",
  "policyVersion",
  "policyAssignment",
  "policyHash",
  "policyDigest",
  "quarantineAt",
  "finishedAt",
  "cutShort",
  "exitCode",
  "outcome",
  "resources",
  "lastSeq",
] as const;

const keepFirst = (column: PgColumn): SQL =>
  sql`coalesce(${column}, excluded.${sql.identifier(column.name)})`;

export async function isRevoked(tx: Queryable, senderId: string): Promise<boolean> {
  return (
    (await tx.$count(
      apiTokens,
      and(sql`${apiTokens.id}::text = ${senderId}`, isNotNull(apiTokens.revokedAt)),
    )) > 0
  );
}

/** What decides how a batch for a run that is already stored is treated. */
export type KnownRun = Pick<RunRow, "senderId" | "isolation" | "finishedAt" | "incomplete" | "reviewId">;

export async function findKnownRun(
  tx: Queryable,
  { analysis_id, id }: IncomingRun,
): Promise<KnownRun | undefined> {
  const { senderId, isolation, finishedAt, incomplete, reviewId } = runs;
  const [row] = await tx
    .select({ senderId, isolation, finishedAt, incomplete, reviewId })
    .from(runs)
    .where(and(eq(runs.analysisId, analysis_id), eq(runs.id, id)));
  return row;
}

/**
 * A revoked token cannot complete its runs, so each that lacks something passes to the first other token that adds to it.
 * An import that was cut off can be finished by anyone who has the file.
 */
export async function mayAddTo(
  tx: Queryable,
  sender: Actor,
  known: KnownRun,
  sent: IncomingRun,
): Promise<boolean> {
  if (known.senderId === sender.id) return true;
  if (isImported(known) && sent.isolation === known.isolation && !known.finishedAt) return true;
  return (!known.finishedAt || known.incomplete !== null) && isRevoked(tx, known.senderId);
}

const ON_LATER_BATCH = {
  senderId: sql`excluded.sender_id`,
  ...Object.fromEntries(WRITE_ONCE.map((field) => [field, keepFirst(runs[field])])),
  updatedAt: sql`excluded.updated_at`,
};

/** Run ids are unique across analyses, which no index can enforce on a sharded table. */
export async function refuseTakenId(tx: Queryable, run: IncomingRun): Promise<void> {
  if (await tx.$count(runs, and(eq(runs.id, run.id), ne(runs.analysisId, run.analysis_id)))) {
    throw new AppError("conflict", "run.id: already the id of a run of another analysis");
  }
}

/** Creates or completes a run. The caller holds the analysis's lock. */
export async function saveRun(tx: Queryable, sender: Actor, run: IncomingRun): Promise<RunRow> {
  const policyDigest = run.policy ? createHash("sha256").update(run.policy.yaml).digest("hex") : undefined;
  const [row] = await tx
    .insert(runs)
    .values({
      analysisId: run.analysis_id,
      id: run.id,
      senderId: sender.id,
      command: run.command,
      host: run.host,
      mode: run.mode,
      labels: run.labels,
      isolation: run.isolation,
      home: run.home,
      scratch: run.scratch,
      collectorVersion: run.collector_version,
      policyName: run.policy?.name,
      policySource: run.policy?.source,
      policyVersion: run.policy?.version,
      policyAssignment: run.policy?.assignment,
      policyHash: run.policy?.hash,
      policyDigest,
      quarantineAt: run.quarantine_at,
      startedAt: new Date(run.started_at),
      finishedAt: run.finished_at ? new Date(run.finished_at) : undefined,
      cutShort: run.finished_at ? Boolean(run.cut_short) : undefined,
      exitCode: run.exit_code,
      outcome: run.outcome,
      resources: run.resources,
      lastSeq: run.last_seq,
      updatedAt: STATEMENT_TIME,
    })
    .onConflictDoUpdate({
      target: [runs.analysisId, runs.id],
      set: ON_LATER_BATCH,
    })
    .returning();
  if (!row) throw new Error(`Run ${run.id} was not saved.`);
  if (run.policy && policyDigest === row.policyDigest) {
    await tx
      .insert(policyTexts)
      .values({ analysisId: run.analysis_id, digest: policyDigest, yaml: run.policy.yaml })
      .onConflictDoNothing();
  }
  await saveCapture(tx, run);
  return row;
}

async function saveCapture(tx: Queryable, run: IncomingRun): Promise<void> {
  const parts = {
    entryScript: run.entry_script ?? undefined,
    outputTail: run.output_tail ?? undefined,
    changes: run.changes ?? undefined,
    facts: run.facts ?? undefined,
    exceptions: run.exceptions ?? undefined,
  };
  const sent = (Object.keys(parts) as (keyof typeof parts)[]).filter((part) => parts[part] !== undefined);
  if (sent.length === 0) return;
  await tx
    .insert(runCaptures)
    .values({ analysisId: run.analysis_id, runId: run.id, ...parts })
    .onConflictDoUpdate({
      target: [runCaptures.analysisId, runCaptures.runId],
      set: Object.fromEntries(sent.map((part) => [part, keepFirst(runCaptures[part])])),
    });
}
