/** What each event says. Every function is called in the transaction of its change, after the change. */
import { and, eq } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { analyses, runs } from "@/db/schema";
import type { Verdict, IncompleteReason } from "@/db/schema/values";
import type { MessageData, QuarantineTrigger, RunSummary } from "@/db/schema/webhook-message";
import { describeEvent } from "@/lib/events/describe";
import { describeWish } from "@/lib/policy/approval";
import { allowanceWords } from "@/lib/policy/exceptions/values";
import { formatCommand } from "@/lib/text/command";
import type { Actor } from "../base/roles";
import type { Approval } from "../records/approval";
import type { Exception } from "../records/exception";
import { missingCount } from "../records/gaps";
import type { ReviewRow } from "../records/review";
import { readReview } from "../records/review-rows";
import type { RunRow } from "../records/run";
import { clip } from "./clip";
import { enqueue } from "./enqueue";

const MAX_LABELS = 20;
const MAX_LABEL_LENGTH = 200;
/** Leaves room in a summary for what became of the attempt. */
const MAX_TARGET_LENGTH = 300;

const VERDICT_WORDS: Record<Verdict, string> = {
  confirmed: "confirmed",
  benign: "benign",
  false_positive: "a false positive",
};

export function announceQuarantine(
  tx: Queryable,
  actor: Actor,
  reviewId: string,
  trigger: QuarantineTrigger,
): Promise<void> {
  return enqueue(tx, "analysis.quarantined", async () => {
    const review = await readReview(tx, reviewId);
    const { home, ...facts } = await readTaskFacts(tx, review);
    const { analysisId, cause, reason } = review;
    const violation =
      cause && describeEvent({ ...cause, path_or_addr: clip(cause.path_or_addr, MAX_TARGET_LENGTH) }, home);
    const summary = {
      violation: `${analysisId} was quarantined: ${violation}`,
      manual: `${actor.name} quarantined ${analysisId}: ${reason}`,
      reopened: `${actor.name} reopened the task of ${analysisId}: ${violation ?? reason}`,
    }[trigger];
    return { page: `/senate/reviews/${reviewId}`, data: { summary, trigger, actor: actor.name, ...facts } };
  });
}

export function announceVerdict(
  tx: Queryable,
  actor: Actor,
  review: ReviewRow,
  verdict: Verdict,
): Promise<void> {
  return enqueue(tx, "review.decided", async () => {
    const { analysis, review: task, run } = await readTaskFacts(tx, review);
    const summary = `${actor.name} decided the task of ${review.analysisId}: ${VERDICT_WORDS[verdict]}. The analysis is ${analysis?.status}.`;
    return {
      page: `/senate/reviews/${review.id}`,
      data: { summary, actor: actor.name, analysis, review: task, run },
    };
  });
}

export function announceException(tx: Queryable, actor: Actor, approved: Exception): Promise<void> {
  return enqueue(tx, "exception.approved", async () => {
    const { id, review_id, kind, target, scope, policy, reason, expires_at, proposed_by } = approved;
    const { before, after } = allowanceWords(kind);
    const runsCovered = scope === "policy" ? "every run" : `runs of ${approved.analysis_id}`;
    const allowance = [before, `\`${clip(target, MAX_TARGET_LENGTH)}\``, after].filter(Boolean).join(" ");
    const exception = { id, review_id, kind, target, scope, policy, reason, expires_at, proposed_by };
    return {
      page: `/senate/exceptions/${id}`,
      data: {
        summary: `${actor.name} approved an exception: ${runsCovered} under ${policy} may ${allowance}, until ${expires_at ?? "revoked"}.`,
        actor: actor.name,
        analysis: { id: approved.analysis_id, status: approved.analysis_status },
        exception: { ...exception, note: approved.decision_note },
      },
    };
  });
}

export function announceRequestForApproval(tx: Queryable, approval: Approval): Promise<void> {
  return enqueue(tx, "approval.requested", async () => {
    const { id, kind, program, expires_at, analysis_id, run_id, host, command } = approval;
    const targets = approval.targets.map((target) => clip(target, MAX_TARGET_LENGTH));
    const [run] = await tx
      .select({ labels: runs.labels })
      .from(runs)
      .where(and(eq(runs.analysisId, analysis_id), eq(runs.id, run_id)));
    return {
      page: `/senate/approvals/${id}`,
      data: {
        summary: `A job of ${analysis_id} waits: ${describeWish({ ...approval, targets })}.`,
        analysis: (await readAnalysis(tx, analysis_id)) ?? { id: analysis_id, status: "active" },
        approval: { id, kind, targets, program, expires_at },
        run: summariseRun({ id: run_id, host, mode: "enforce", command, labels: run?.labels ?? null }),
      },
    };
  });
}

export function announceIncompleteRun(
  tx: Queryable,
  { analysisId, id }: Pick<RunRow, "analysisId" | "id">,
  reason: IncompleteReason,
): Promise<void> {
  return enqueue(tx, "run.incomplete", async () => {
    const [found] = await tx
      .select({ run: runs, missing: missingCount })
      .from(runs)
      .where(and(eq(runs.analysisId, analysisId), eq(runs.id, id)));
    const missing = found?.missing ?? 0;
    const cause = {
      silent: "its collector has stopped reporting",
      cut_short: "its collector died",
      gap: `${missing.toLocaleString("en")} of its events ${missing === 1 ? "has" : "have"} not arrived`,
    }[reason];
    return {
      page: `/senate/runs/${id}`,
      data: {
        summary: `A run of ${analysisId} is incomplete: ${cause}.`,
        reason,
        missing_events: missing,
        analysis: await readAnalysis(tx, analysisId),
        run: found && summariseRun(found.run),
      },
    };
  });
}

async function readAnalysis(tx: Queryable, id: string): Promise<MessageData["analysis"]> {
  const [analysis] = await tx
    .select({ id: analyses.id, status: analyses.status })
    .from(analyses)
    .where(eq(analyses.id, id));
  return analysis;
}

async function readTaskFacts(
  tx: Queryable,
  { analysisId, runId, id, severity, revision, status, verdict, note, reason, cause }: ReviewRow,
): Promise<Pick<MessageData, "analysis" | "review" | "run"> & { home?: string | null }> {
  const [run] = await tx
    .select()
    .from(runs)
    .where(and(eq(runs.analysisId, analysisId), eq(runs.id, runId)));
  // The raw detail has any size and shape.
  const briefCause = cause && { ...cause, raw_detail: undefined };
  return {
    analysis: await readAnalysis(tx, analysisId),
    review: { id, severity, revision, status, verdict, note, reason, cause: briefCause },
    run: run && summariseRun(run),
    home: run?.home,
  };
}

function summariseRun({ id, host, mode, command, labels }: Pick<RunRow, keyof RunSummary>): RunSummary {
  const pairs = Object.entries(labels ?? {})
    .slice(0, MAX_LABELS)
    .map((pair) => pair.map((text) => clip(text, MAX_LABEL_LENGTH)));
  return { id, host, mode, command: formatCommand(command), labels: Object.fromEntries(pairs) };
}
