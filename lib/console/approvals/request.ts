import { and, eq, ne, sql } from "drizzle-orm";
import { z } from "zod";
import { approvals, runs } from "@/db/schema";
import { analysisIdSchema, textSchema, uuidSchema } from "@/lib/events/fields";
import { EVENT_KINDS } from "@/lib/events/types";
import { APPROVAL_LIMITS } from "@/lib/policy/approval";
import { ASK_KINDS } from "@/lib/policy/document";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { readApproval, type Approval } from "../records/approval";
import { announceRequestForApproval } from "../webhooks/announce";

const text = textSchema(32_768);
const words = z.array(text).max(2000);

/** Of an event's detail, what its sentence shows. */
const detailSchema = z.object({
  program: text.optional(),
  op: text.optional(),
  argv: words.optional(),
  method: text.optional(),
  url_path: text.optional(),
  message: text.optional(),
});

export const approvalRequestSchema = z.object({
  /** Chosen by the collector, so that sending it again makes no second request. */
  id: uuidSchema,
  run_id: uuidSchema,
  analysis_id: analysisIdSchema,
  host: textSchema(255),
  command: words,
  kind: z.enum(ASK_KINDS),
  op: textSchema(32).optional(),
  targets: z.array(text).min(1).max(APPROVAL_LIMITS.targets),
  address: textSchema(64).optional(),
  pid: z.int32().optional(),
  program: text.optional(),
  argv: words.optional(),
  lead_up: z
    .array(
      z.object({
        kind: z.enum(EVENT_KINDS),
        path_or_addr: text,
        allowed: z.boolean(),
        blocked: z.boolean(),
        raw_detail: detailSchema.optional(),
      }),
    )
    .max(APPROVAL_LIMITS.leadUp)
    .default([]),
  timeout_ms: z.int().min(1000).max(86_400_000),
});

export async function requestApproval(
  ctx: Context,
  input: z.input<typeof approvalRequestSchema>,
): Promise<Approval> {
  const { db, actor } = ctx;
  requireRole(actor, "collector");
  const {
    run_id: runId,
    analysis_id: analysisId,
    lead_up: leadUp,
    timeout_ms,
    ...rest
  } = parse(approvalRequestSchema, input);
  const { id, kind, targets } = rest;
  return db.transaction(async (tx) => {
    if (await tx.$count(approvals, eq(approvals.id, id))) return readApproval(tx, id, actor.id);
    if (await tx.$count(runs, and(eq(runs.id, runId), ne(runs.senderId, actor.id))))
      throw new AppError("forbidden", "This run was started with another token.");
    if ((await tx.$count(approvals, eq(approvals.runId, runId))) >= APPROVAL_LIMITS.perRun)
      throw new AppError("conflict", `A run may ask for approval ${APPROVAL_LIMITS.perRun} times.`);
    const expiresAt = sql`now() + make_interval(secs => ${timeout_ms / 1000})`;
    const made = await tx
      .insert(approvals)
      .values({ ...rest, runId, analysisId, leadUp, expiresAt, senderId: actor.id })
      .onConflictDoNothing()
      .returning({ id: approvals.id });
    const approval = await readApproval(tx, id, actor.id);
    if (made.length === 0) return approval;
    await recordAction(tx, actor, "approval.requested", { id, analysisId }, { run_id: runId, kind, targets });
    await announceRequestForApproval(tx, approval);
    return approval;
  });
}
