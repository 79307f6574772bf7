import { and, eq } from "drizzle-orm";
import { runs } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { requireRole } from "@/lib/console/base/roles";
import { toPolicyException, type ExceptionRow } from "@/lib/console/records/active-exceptions";
import { NOT_IMPORTED } from "@/lib/console/runs/imported";
import { runsOfPolicy } from "./read-stored";
import { replayRuns, type ReplayOptions } from "./replay-runs";
import type { ReplayReport } from "./report";

/** The effect of one exception alone: each run that it covers is judged under its own policy, with this added. */
export async function replayException(
  ctx: Context,
  exception: ExceptionRow,
  { signal }: ReplayOptions = {},
): Promise<ReplayReport> {
  requireRole(ctx.actor, "reviewer");
  const { policyName, analysisId, scope } = exception;
  const added = toPolicyException(exception);
  return replayRuns(ctx.db, {
    which:
      scope === "policy"
        ? runsOfPolicy(policyName)
        : and(eq(runs.policyName, policyName), eq(runs.analysisId, analysisId), NOT_IMPORTED),
    trialOf: (run, own) =>
      own && { draft: own, own, exceptions: [...(run.exceptions ?? []), added], onlyDifferences: true },
    signal,
  });
}
