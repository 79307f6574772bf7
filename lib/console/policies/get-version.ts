import { and, eq } from "drizzle-orm";
import { policyVersions } from "@/db/schema";
import { isPolicyName, isPresetName } from "@/lib/policy/names";
import { quoted } from "@/lib/policy/parse/error";
import type { Context } from "../base/context";
import { AppError } from "../base/errors";
import { requireRole } from "../base/roles";
import { builtInVersion, noSuchPolicy, type PolicyVersion, versionOf } from "./policy";

/** `version` may be text from a URL. */
export async function getVersion(
  ctx: Context,
  name: string,
  version: number | string,
): Promise<PolicyVersion> {
  requireRole(ctx.actor, "reader");
  if (!isPolicyName(name)) throw noSuchPolicy(name);
  const asked = String(version);
  if (asked === "0" && isPresetName(name)) return builtInVersion(name);
  if (/^\d{1,9}$/.test(asked)) {
    const [row] = await ctx.db
      .select()
      .from(policyVersions)
      .where(and(eq(policyVersions.name, name), eq(policyVersions.version, Number(asked))));
    if (row) return versionOf(row);
  }
  throw new AppError("not_found", `There is no version ${quoted(asked)} of ${quoted(name)}.`);
}
