/** A run as its seal sees it. Any change but a new optional field needs a new `SEAL_TYPE`, or stored seals would break. */
import { and, eq, gt, ne } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { detailOf } from "@/db/packed-detail";
import { events, policyTexts, runCaptures } from "@/db/schema";
import { AppError } from "@/lib/console/base/errors";
import type { RunRow } from "@/lib/console/records/run";
import type { AuditEvent } from "@/lib/events/types";
import { EventChain } from "@/lib/evidence/seal";
import type { RunRecord } from "@/lib/policy/run-record";

const EVENTS_A_QUERY = 2000;

export async function readRecord(db: Queryable, run: RunRow): Promise<RunRecord> {
  const [capture] = await db
    .select()
    .from(runCaptures)
    .where(and(eq(runCaptures.analysisId, run.analysisId), eq(runCaptures.runId, run.id)));
  const [text] = await db
    .select()
    .from(policyTexts)
    .where(and(eq(policyTexts.analysisId, run.analysisId), eq(policyTexts.digest, run.policyDigest ?? "")));
  const policy = { name: run.policyName ?? "", hash: run.policyHash ?? "", yaml: text?.yaml ?? "" };
  const source = { source: run.policySource ?? undefined, version: run.policyVersion ?? undefined };
  return {
    id: run.id,
    analysis_id: run.analysisId,
    command: run.command,
    host: run.host,
    mode: run.mode,
    started_at: run.startedAt.toJSON(),
    finished_at: run.finishedAt?.toJSON(),
    cut_short: run.cutShort || undefined,
    policy: run.policyName === null ? undefined : { ...policy, ...source },
    quarantine_at: run.quarantineAt ?? undefined,
    isolation: run.isolation ?? undefined,
    home: run.home ?? undefined,
    scratch: run.scratch ?? undefined,
    labels: run.labels ?? undefined,
    collector_version: run.collectorVersion ?? undefined,
    exit_code: run.exitCode ?? undefined,
    outcome: run.outcome ?? undefined,
    last_seq: run.lastSeq ?? undefined,
    resources: run.resources ?? undefined,
    exceptions: capture?.exceptions ?? undefined,
    facts: capture?.facts ?? undefined,
    entry_script: capture?.entryScript ?? undefined,
    output_tail: capture?.outputTail ?? undefined,
    changes: capture?.changes ?? undefined,
  };
}

/** `host` and `mode` repeat the run's, but filters go by the event's own. */
type ChainedEvent = AuditEvent & Pick<RunRecord, "host" | "mode">;

/** In the order of `seq`, a page at a time. */
export async function* readEvents(
  db: Queryable,
  run: RunRow,
  exceptBatch?: number,
): AsyncGenerator<ChainedEvent[]> {
  const inRun = and(
    eq(events.analysisId, run.analysisId),
    eq(events.runId, run.id),
    exceptBatch === undefined ? undefined : ne(events.batchId, exceptBatch),
  );
  for (let last: number | undefined; ;) {
    const after = last === undefined ? undefined : gt(events.seq, last);
    const rows = await db
      .select()
      .from(events)
      .where(and(inRun, after))
      .orderBy(events.seq)
      .limit(EVENTS_A_QUERY);
    yield rows.map(
      ({ seq, ts, kind, pathOrAddr, severity, allowed, blocked, count, host, mode, ...row }) => ({
        ...{ seq, ts: ts.toJSON(), kind, path_or_addr: pathOrAddr, severity, allowed, blocked, count },
        ...{ pid: row.pid ?? undefined, rule: row.rule ?? undefined, raw_detail: detailOf(row) },
        ...{ host, mode },
      }),
    );
    const next = rows[EVENTS_A_QUERY - 1]?.seq;
    // A `seq` beyond what a number holds exactly would be read for ever.
    if (next === undefined || !Number.isSafeInteger(next)) return;
    last = next;
  }
}

export async function readChain(
  db: Queryable,
  run: RunRow,
  { exceptBatch, signal }: { exceptBatch?: number; signal?: AbortSignal } = {},
): Promise<EventChain> {
  const chain = new EventChain(run.id);
  for await (const page of readEvents(db, run, exceptBatch)) {
    if (signal?.aborted)
      throw new AppError("bad_request", "The check was stopped, because its request was cancelled.");
    for (const event of page) chain.add(event);
  }
  return chain;
}
