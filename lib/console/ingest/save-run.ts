import { createHash } from "node:crypto";
import { and, eq, getTableColumns, isNotNull, ne, sql, type SQL } from "drizzle-orm";
import type { PgColumn } from "drizzle-orm/pg-core";
import type { Queryable } from "@/db/client";
import { apiTokens, policyTexts, runCaptures, runs } from "@/db/schema";
import { AppError } from "../base/errors";
import type { Actor } from "../base/roles";
import type { RunRow } from "../records/run";
import { IS_IMPORTED } from "../runs/imported";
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

export const SENDER_IS_REVOKED = sql`exists (
  select from ${apiTokens} where ${apiTokens.id}::text = ${runs.senderId} and ${apiTokens.revokedAt} is not null)`;

/**
 * A revoked token cannot complete its runs, so each that lacks something passes to the first other token that adds to it.
 * An import that was cut off can be finished by anyone who has the file.
 */
const mayAddTo = (sender: Actor): SQL => sql`(${runs.senderId} = ${sender.id}
  or (${IS_IMPORTED} and excluded.isolation = run.isolation and run.finished_at is null)
  or ((run.finished_at is null or run.incomplete is not null) and ${SENDER_IS_REVOKED}))`;

const ON_LATER_BATCH = {
  senderId: sql`excluded.sender_id`,
  ...Object.fromEntries(WRITE_ONCE.map((field) => [field, keepFirst(runs[field])])),
  updatedAt: sql`clock_timestamp()`,
};

export async function hasFinished(tx: Queryable, { analysis_id, id }: IncomingRun): Promise<boolean> {
  const finished = and(eq(runs.analysisId, analysis_id), eq(runs.id, id), isNotNull(runs.finishedAt));
  return (await tx.$count(runs, finished)) > 0;
}

export async function findImport(
  tx: Queryable,
  { analysis_id, id }: IncomingRun,
): Promise<{ isFinished: boolean; reviewId: string | null } | undefined> {
  const [row] = await tx
    .select({ isFinished: sql<boolean>`finished_at is not null`, reviewId: runs.reviewId })
    .from(runs)
    .where(and(eq(runs.analysisId, analysis_id), eq(runs.id, id), IS_IMPORTED));
  return row;
}

/** Creates or completes a run. Undefined if it is not the sender's to add to. The caller holds the analysis's lock. */
export async function saveRun(
  tx: Queryable,
  sender: Actor,
  run: IncomingRun,
): Promise<{ row: RunRow; isNew: boolean } | undefined> {
  const policyDigest = run.policy ? createHash("sha256").update(run.policy.yaml).digest("hex") : undefined;
  const [saved] = await tx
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
    })
    .onConflictDoUpdate({
      target: [runs.analysisId, runs.id],
      set: ON_LATER_BATCH,
      setWhere: mayAddTo(sender),
    })
    .returning({ ...getTableColumns(runs), isNew: sql<boolean>`xmax = 0` });
  if (!saved) return undefined;
  const { isNew, ...row } = saved;

  if (isNew && (await tx.$count(runs, and(eq(runs.id, run.id), ne(runs.analysisId, run.analysis_id))))) {
    throw new AppError("conflict", "run.id: already the id of a run of another analysis");
  }
  if (run.policy && policyDigest === row.policyDigest) {
    await tx
      .insert(policyTexts)
      .values({ analysisId: run.analysis_id, digest: policyDigest, yaml: run.policy.yaml })
      .onConflictDoNothing();
  }
  await saveCapture(tx, run);
  return { row, isNew };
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
