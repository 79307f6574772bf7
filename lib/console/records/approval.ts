import { and, desc, eq, sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { approvals } from "@/db/schema";
import { uuidSchema } from "@/lib/events/fields";
import { EVENT_KINDS } from "@/lib/events/types";
import { APPROVAL_STATUSES, DECISIONS, type ApprovalStatus } from "@/lib/policy/approval";
import { ASK_KINDS } from "@/lib/policy/document";
import { AppError } from "../base/errors";

export const approvalSchema = z.object({
  id: z.guid(),
  status: z.enum(APPROVAL_STATUSES),
  kind: z.enum(ASK_KINDS),
  /** What would be done to a file, such as `create` or `remove`. */
  op: z.string().nullable(),
  /** The first of `targets`. */
  target: z.string(),
  /** Real paths, or one `host:port`. An answer is for all of them. */
  targets: z.array(z.string()),
  /** The address that the host leads to, where a yes stands for that too. */
  address: z.string().nullable(),
  analysis_id: z.string(),
  run_id: z.guid(),
  /** The machine that the job runs on. */
  host: z.string(),
  command: z.array(z.string()),
  pid: z.int().nullable(),
  program: z.string().nullable(),
  argv: z.array(z.string()).nullable(),
  /** The job's latest attempts, oldest first. */
  lead_up: z.array(
    z.object({
      kind: z.enum(EVENT_KINDS),
      path_or_addr: z.string(),
      allowed: z.boolean(),
      blocked: z.boolean(),
      raw_detail: z.unknown().optional(),
    }),
  ),
  created_at: z.iso.datetime(),
  expires_at: z.iso.datetime(),
  decision: z.enum(DECISIONS).nullable(),
  note: z.string().nullable(),
  decided_by: z.string().nullable(),
  decided_at: z.iso.datetime().nullable(),
});
export type Approval = z.infer<typeof approvalSchema>;

export const IS_PENDING = sql`(${approvals.status} = 'pending' and ${approvals.expiresAt} > now())`;

/** The stored status, seen with the clock: a collector that dies withdraws nothing. */
export const STATUS = sql<ApprovalStatus>`case
  when ${approvals.status} = 'pending' and ${approvals.expiresAt} <= now() then 'expired' else ${approvals.status} end`;

/** Newest first. */
export async function readApprovals(
  db: Queryable,
  where: SQL | undefined,
  limit: number,
): Promise<Approval[]> {
  const rows = await db
    .select({ row: approvals, status: STATUS })
    .from(approvals)
    .where(where)
    .orderBy(desc(approvals.createdAt), desc(approvals.id))
    .limit(limit);
  return rows.map(({ row, status }) => ({
    id: row.id,
    status,
    kind: row.kind,
    op: row.op,
    target: row.targets[0] ?? "",
    targets: row.targets,
    address: row.address,
    analysis_id: row.analysisId,
    run_id: row.runId,
    host: row.host,
    command: row.command,
    pid: row.pid,
    program: row.program,
    argv: row.argv,
    lead_up: row.leadUp,
    created_at: row.createdAt.toISOString(),
    expires_at: row.expiresAt.toISOString(),
    decision: row.decision,
    note: row.note,
    decided_by: row.decidedBy,
    decided_at: row.decidedAt?.toISOString() ?? null,
  }));
}

/** With a `senderId`, another sender's request is not found. */
export async function readApproval(db: Queryable, id: string, senderId?: string): Promise<Approval> {
  const where = and(
    eq(approvals.id, id),
    senderId === undefined ? undefined : eq(approvals.senderId, senderId),
  );
  const [found] = uuidSchema.safeParse(id).success ? await readApprovals(db, where, 1) : [];
  if (!found) throw new AppError("not_found", "There is no such request for approval.");
  return found;
}

export const isApproval = ({ analysis_id, id }: Approval): SQL | undefined =>
  and(eq(approvals.analysisId, analysis_id), eq(approvals.id, id));
