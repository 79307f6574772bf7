import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { currentPolicy } from "./current";
import { noSuchPolicy, type PolicyVersion } from "./policy";

export async function getPolicy(ctx: Context, name: string): Promise<PolicyVersion> {
  requireRole(ctx.actor, "reader", "collector");
  const policy = await currentPolicy(ctx.db, name);
  if (!policy) throw noSuchPolicy(name);
  return policy;
}
