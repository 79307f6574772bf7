import { z } from "zod";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { allAssignments, assignmentSchema } from "./assignment";

export const assignmentListSchema = z.object({ assignments: z.array(assignmentSchema) });

export async function listAssignments(ctx: Context): Promise<z.infer<typeof assignmentListSchema>> {
  requireRole(ctx.actor, "reader");
  return { assignments: await allAssignments(ctx.db) };
}
