import { z } from "zod";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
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
  return (isUnaware && (await policyForAll(ctx.db, name))) || policy;
}
