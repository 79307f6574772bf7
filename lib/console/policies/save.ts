import { sql } from "drizzle-orm";
import { z } from "zod";
import { policyVersions } from "@/db/schema";
import { textSchema } from "@/lib/events/fields";
import { isPolicyName, POLICY_NAME_RULE } from "@/lib/policy/names";
import { quoted } from "@/lib/policy/parse/error";
import { parseSavedText } from "@/lib/policy/parse/saved-text";
import type { Context } from "../base/context";
import { AppError, parse } from "../base/errors";
import { recordAction } from "../base/record-action";
import { requireRole } from "../base/roles";
import { currentPolicy } from "./current";
import { hashOf, type PolicyVersion, versionNumberSchema, versionOf } from "./policy";

export const saveRequestSchema = z.object({
  yaml: z.string(),
  base_version: versionNumberSchema,
  note: textSchema(1000).trim().nullish(),
  only_for: textSchema(1000)
    .regex(/^[^=\s]+=/, "must be KEY=VALUE, such as team=data")
    .nullish(),
});

function staleBase(name: string, base: number, current: PolicyVersion | undefined): AppError {
  if (!current?.version) {
    return new AppError("conflict", `${quoted(name)} has no saved version yet, so base_version must be 0.`);
  }
  const saved = `${current.author} saved version ${current.version} of ${quoted(name)} at ${current.created_at}`;
  const yours = base === 0 ? "it already exists" : `yours starts from version ${base}`;
  return new AppError("conflict", `${saved}, and ${yours}. Nothing was saved.`);
}

/** Adds a version, unless the text is the current one's. Invalid text throws a `PolicyError`. */
export async function savePolicy(
  ctx: Context,
  name: string,
  input: z.input<typeof saveRequestSchema>,
): Promise<PolicyVersion> {
  requireRole(ctx.actor, "admin");
  const { yaml, base_version, note, only_for = null } = parse(saveRequestSchema, input);
  if (!isPolicyName(name)) {
    throw new AppError("invalid", `${quoted(name)} cannot be a policy's name. ${POLICY_NAME_RULE}`);
  }
  parseSavedText(yaml);

  return ctx.db.transaction(async (tx) => {
    // The loser of a race waits here, and so can be told who won. ON CONFLICT is barred by the table's rules.
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('policy_version'), hashtext(${name}))`);
    const current = await currentPolicy(tx, name);
    if (base_version !== (current?.version ?? 0)) throw staleBase(name, base_version, current);
    if (current?.version && current.yaml === yaml && current.only_for === only_for) return current;
    if (only_for && !current)
      throw new AppError("invalid", "only_for: needs an earlier version, for the other jobs to keep");

    const row = {
      name,
      version: base_version + 1,
      yaml,
      hash: hashOf(yaml),
      authorId: ctx.actor.id,
      authorName: ctx.actor.name,
      note: note || null,
      onlyFor: only_for,
      createdAt: new Date(),
    };
    await tx.insert(policyVersions).values(row);
    await recordAction(tx, ctx.actor, "policy.saved", { id: name }, { version: row.version, hash: row.hash });
    return (await currentPolicy(tx, name)) ?? versionOf(row);
  });
}
