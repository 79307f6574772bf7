import { eq } from "drizzle-orm";
import { z } from "zod";
import { assignments } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { recordAction } from "@/lib/console/base/record-action";
import { requireRole } from "@/lib/console/base/roles";
import { uuidSchema } from "@/lib/events/fields";
import { quoted } from "@/lib/policy/parse/error";
import { currentPolicy } from "../current";
import { assignmentOf, selectorSchema, type StoredAssignment } from "./assignment";

/** Every job that names no policy fetches them all. */
const MAX_ASSIGNMENTS = 1000;

export const assignRequestSchema = selectorSchema.safeExtend({ policy: z.string().max(64) });

/** Replaces the assignment that has the same label and host, if there is one. */
export async function assignPolicy(
  ctx: Context,
  input: z.input<typeof assignRequestSchema>,
): Promise<StoredAssignment> {
  requireRole(ctx.actor, "admin");
  const { label, host, policy } = parse(assignRequestSchema, input);
  if (!(await currentPolicy(ctx.db, policy)))
    throw new AppError("invalid", `There is no policy named ${quoted(policy)}.`);
  return ctx.db.transaction(async (tx) => {
    const set = { policyName: policy, authorName: ctx.actor.name };
    const [row] = await tx
      .insert(assignments)
      .values({ label: label ?? "", host: host ?? "", ...set })
      .onConflictDoUpdate({ target: [assignments.label, assignments.host], set })
      .returning();
    if (!row || (await tx.$count(assignments)) > MAX_ASSIGNMENTS)
      throw new AppError("conflict", `There may be ${MAX_ASSIGNMENTS} assignments. Remove one first.`);
    await recordAction(tx, ctx.actor, "assignment.saved", row, { label, host, policy });
    return assignmentOf(row);
  });
}

export async function removeAssignment(ctx: Context, id: string): Promise<StoredAssignment> {
  requireRole(ctx.actor, "admin");
  return ctx.db.transaction(async (tx) => {
    const [row] = uuidSchema.safeParse(id).success
      ? await tx.delete(assignments).where(eq(assignments.id, id)).returning()
      : [];
    if (!row) throw new AppError("not_found", "There is no such assignment.");
    const { label, host, policy } = assignmentOf(row);
    await recordAction(tx, ctx.actor, "assignment.removed", row, { label, host, policy });
    return assignmentOf(row);
  });
}
