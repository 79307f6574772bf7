import type { z } from "zod";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { getVersion } from "./get-version";
import { type PolicyVersion, versionNumberSchema } from "./policy";
import { savePolicy, saveRequestSchema } from "./save";

export const rollbackSchema = saveRequestSchema.omit({ yaml: true }).extend({ version: versionNumberSchema });

/** History is never rewritten: the old text becomes a new version. */
export async function rollBackPolicy(
  ctx: Context,
  name: string,
  input: z.input<typeof rollbackSchema>,
): Promise<PolicyVersion> {
  requireRole(ctx.actor, "admin");
  const { version, base_version, note, only_for } = parse(rollbackSchema, input);
  const { yaml } = await getVersion(ctx, name, version);
  return savePolicy(ctx, name, {
    yaml,
    base_version,
    only_for,
    note: note || `Rolled back to version ${version}`,
  });
}
