import { and, eq, sql } from "drizzle-orm";
import type { PgUpdateSetSource } from "drizzle-orm/pg-core";
import { z } from "zod";
import { exceptions } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import { lockAnalysis } from "@/lib/console/records/analysis-lock";
import type { Exception, ExceptionState } from "@/lib/console/records/exception";
import { readException, recordStep, STATE } from "@/lib/console/records/exception-rows";
import { announceException } from "@/lib/console/webhooks/announce";
import { textSchema } from "@/lib/events/fields";

const noteSchema = textSchema(2000).trim();
export const optionalNoteSchema = z.object({ note: noteSchema.nullish() });
export const requiredNoteSchema = z.object({ note: noteSchema.min(1, "must say why") });
type OptionalNote = z.input<typeof optionalNoteSchema>;

const NOW = sql`clock_timestamp()`;

function describeStatus({ status, decided_by, decision_note, revoked_by, expires_at }: Exception): string {
  switch (status) {
    case "proposed":
      return "This exception has not been approved. Decline it instead.";
    case "approved":
      return `${decided_by} has already approved this exception.`;
    case "declined":
      return `${decided_by} has already declined this exception: ${decision_note}`;
    case "revoked":
      return `${revoked_by} has already revoked this exception.`;
    case "expired":
      return `This exception expired at ${expires_at}.`;
  }
}

/** Changes an exception only if it is still in the state `from`. */
function move(
  { db, actor }: Context,
  id: string,
  from: ExceptionState,
  changes: PgUpdateSetSource<typeof exceptions>,
  note?: string | null,
): Promise<Exception> {
  return db.transaction(async (tx) => {
    // Reopening the task withdraws its proposals under the same lock.
    await lockAnalysis(tx, (await readException(tx, id)).analysis_id);
    const [row] = await tx
      .update(exceptions)
      .set(changes)
      .where(and(eq(exceptions.id, id), eq(STATE, from)))
      .returning();
    const exception = await readException(tx, id);
    if (!row) throw new AppError("conflict", describeStatus(exception));
    await recordStep(tx, actor, row, note);
    if (row.status === "approved") await announceException(tx, actor, exception);
    return exception;
  });
}

function answer(
  ctx: Context,
  id: string,
  status: "approved" | "declined",
  note?: string | null,
): Promise<Exception> {
  const changes = { status, decidedByName: ctx.actor.name, decidedAt: NOW, decisionNote: note || null };
  return move(ctx, id, "proposed", changes, note);
}

export async function approveException(ctx: Context, id: string, body: OptionalNote): Promise<Exception> {
  requireRole(ctx.actor, "admin");
  return answer(ctx, id, "approved", parse(optionalNoteSchema, body).note);
}

export async function declineException(ctx: Context, id: string, body: { note: string }): Promise<Exception> {
  requireRole(ctx.actor, "admin");
  return answer(ctx, id, "declined", parse(requiredNoteSchema, body).note);
}

/** Runs that have started keep it. */
export async function revokeException(ctx: Context, id: string, body: OptionalNote): Promise<Exception> {
  requireRole(ctx.actor, "admin");
  const { note } = parse(optionalNoteSchema, body);
  return move(
    ctx,
    id,
    "approved",
    { status: "revoked", revokedByName: ctx.actor.name, revokedAt: NOW },
    note,
  );
}
