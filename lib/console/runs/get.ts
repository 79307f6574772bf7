import { and, eq } from "drizzle-orm";
import { z } from "zod";
import { analyses, policyTexts, runCaptures, runs } from "@/db/schema";
import { resourcesSchema } from "@/lib/events/resources";
import { ANALYSIS_STATUSES } from "@/lib/events/types";
import { POLICY_SOURCES } from "@/lib/policy/names";
import { policyExceptionSchema } from "@/lib/policy/recorded/run-schemas";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { missingCount, rejectedCount } from "../records/gaps";
import { runSchema, toRun } from "../records/run";
import { CAPTURE_OF_RUN, findRun } from "./find-run";

export const runDetailSchema = runSchema.extend({
  analysis_status: z.enum(ANALYSIS_STATUSES),
  policy: z
    .object({
      name: z.string(),
      hash: z.string(),
      yaml: z.string(),
      source: z.enum(POLICY_SOURCES).nullable(),
      version: z.int().nullable(),
      assignment: z.string().optional().describe("The label and host by which the run was assigned it."),
    })
    .nullable(),
  /** Those that the run was under, whether or not it used them. */
  exceptions: z.array(policyExceptionSchema),
  resources: resourcesSchema.nullable(),
  /** Events that arrived but were invalid. */
  rejected_events: z.int(),
  /** Places in `seq` for which nothing has arrived. */
  missing_events: z.int(),
});
export type RunDetail = z.infer<typeof runDetailSchema>;

export async function getRun(ctx: Context, id: string): Promise<RunDetail> {
  requireRole(ctx.actor, "reader");
  const query = ctx.db
    .select({
      row: runs,
      analysisStatus: analyses.status,
      yaml: policyTexts.yaml,
      exceptions: runCaptures.exceptions,
      rejectedCount,
      missingCount,
    })
    .from(runs)
    .innerJoin(analyses, eq(analyses.id, runs.analysisId))
    .leftJoin(
      policyTexts,
      and(eq(policyTexts.analysisId, runs.analysisId), eq(policyTexts.digest, runs.policyDigest)),
    )
    .leftJoin(runCaptures, CAPTURE_OF_RUN);
  const found = await findRun(id, query);
  const run = toRun(found.row);
  return {
    ...run,
    analysis_status: found.analysisStatus,
    policy: run.policy && {
      ...run.policy,
      yaml: found.yaml ?? "",
      source: found.row.policySource,
      version: found.row.policyVersion,
      assignment: found.row.policyAssignment ?? undefined,
    },
    exceptions: found.exceptions ?? [],
    resources: found.row.resources,
    rejected_events: found.rejectedCount,
    missing_events: found.missingCount,
  };
}
