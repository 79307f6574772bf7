import { and, eq } from "drizzle-orm";
import { z } from "zod";
import type { Queryable } from "@/db/client";
import { exceptions } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import { activeExceptions, IS_UNEXPIRED } from "@/lib/console/records/active-exceptions";
import { storable } from "@/lib/events/fields";
import type { PolicyException } from "@/lib/policy/exception";
import { parseSavedText } from "@/lib/policy/parse/saved-text";
import { Judges } from "@/lib/policy/recorded/judges";
import { resolvePolicy } from "@/lib/policy/resolve";
import { runsOfPolicy } from "./read-stored";
import { replayRuns, type ReplayOptions } from "./replay-runs";
import type { ReplayReport } from "./report";

export const replayRequestSchema = z.object({ yaml: z.string() });

/** What a draft would have done to the stored runs of a policy. Invalid text throws a `PolicyError`. */
export async function replayPolicy(
  ctx: Context,
  name: string,
  input: z.input<typeof replayRequestSchema>,
  { signal }: ReplayOptions = {},
): Promise<ReplayReport> {
  requireRole(ctx.actor, "reviewer");
  const { yaml } = parse(replayRequestSchema, input);
  const draft = new Judges(yaml, resolvePolicy(parseSavedText(yaml)));
  const policy = storable(name);
  const exceptionsOf = await exceptionsByAnalysis(ctx.db, policy);
  return replayRuns(ctx.db, {
    which: runsOfPolicy(policy),
    trialOf: async (run, own) => ({ draft, own, exceptions: await exceptionsOf(run.analysisId) }),
    signal,
  });
}

/** Few analyses have exceptions of their own, and only those cost a query. */
export async function exceptionsByAnalysis(
  db: Queryable,
  policy: string,
): Promise<(analysisId: string) => Promise<PolicyException[]>> {
  const common = await activeExceptions(db, { policy });
  const favoured = await db
    .selectDistinct({ analysisId: exceptions.analysisId })
    .from(exceptions)
    .where(
      and(
        eq(exceptions.policyName, policy),
        eq(exceptions.status, "approved"),
        eq(exceptions.scope, "analysis"),
        IS_UNEXPIRED,
      ),
    );
  const own = new Map<string, PolicyException[] | undefined>(
    favoured.map(({ analysisId }) => [analysisId, undefined]),
  );
  return async (analysisId) => {
    if (!own.has(analysisId)) return common;
    const found = own.get(analysisId) ?? (await activeExceptions(db, { policy, analysisId }));
    own.set(analysisId, found);
    return found;
  };
}
