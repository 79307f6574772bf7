import { and, desc, eq, isNull, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { policyVersions } from "@/db/schema";
import { isPolicyName, isPresetName } from "@/lib/policy/names";
import { builtInVersion, type PolicyVersion, versionOf } from "./policy";

async function newest(db: Queryable, name: string, among?: SQL): Promise<PolicyVersion | undefined> {
  const [row] = await db
    .select()
    .from(policyVersions)
    .where(and(eq(policyVersions.name, name), among))
    .orderBy(desc(policyVersions.version))
    .limit(1);
  if (row) return versionOf(row);
  return isPresetName(name) ? builtInVersion(name) : undefined;
}

/** The last version that was saved for all jobs. */
export const policyForAll = (db: Queryable, name: string): Promise<PolicyVersion | undefined> =>
  newest(db, name, isNull(policyVersions.onlyFor));

/** What `--policy NAME` gets now. Undefined when the name is neither saved nor a preset's. */
export async function currentPolicy(db: Queryable, name: string): Promise<PolicyVersion | undefined> {
  const current = isPolicyName(name) ? await newest(db, name) : undefined;
  const forAll = current?.only_for ? await policyForAll(db, name) : undefined;
  return current && forAll
    ? { ...current, otherwise: { version: forAll.version, yaml: forAll.yaml } }
    : current;
}
