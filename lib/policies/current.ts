import { desc, eq } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { policyVersions } from "@/db/schema";
import { isPolicyName, isPresetName } from "@/lib/policy/names";
import { builtInVersion, type PolicyVersion, versionOf } from "./policy";

/** What `--policy NAME` gets now. Undefined when the name is neither saved nor a preset's. */
export async function currentPolicy(db: Queryable, name: string): Promise<PolicyVersion | undefined> {
  if (!isPolicyName(name)) return undefined;
  const [row] = await db
    .select()
    .from(policyVersions)
    .where(eq(policyVersions.name, name))
    .orderBy(desc(policyVersions.version))
    .limit(1);
  if (row) return versionOf(row);
  return isPresetName(name) ? builtInVersion(name) : undefined;
}
