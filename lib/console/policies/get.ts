import { z } from "zod";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { allAssignments } from "./assignments/assignment";
import { currentPolicy, policyForAll } from "./current";
import { noSuchPolicy, type PolicyVersion } from "./policy";

export const policyQuerySchema = z.object({
  trials: z.stringbool().optional().describe("For a collector: it knows what to do with `only_for`."),
});

export async function getPolicy(
  ctx: Context,
  name: string,
  { trials }: z.output<typeof policyQuerySchema> = {},
): Promise<PolicyVersion> {
  requireRole(ctx.actor, "reader", "collector");
  const policy = await currentPolicy(ctx.db, name);
  if (!policy) throw noSuchPolicy(name);
  // A collector that took a trial for the current version would give it to all of its jobs.
  const isUnaware = policy.otherwise && ctx.actor.role === "collector" && !trials;
  const version = (isUnaware && (await policyForAll(ctx.db, name))) || policy;
  // They come with the default, so that a job to which none applies needs no further request.
  const stored = name === "default" ? await allAssignments(ctx.db) : [];
  const assignments = stored.map(({ label, host, policy }) => ({ label, host, policy }));
  return assignments.length > 0 ? { ...version, assignments } : version;
}
