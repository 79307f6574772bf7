import { z } from "zod";
import { SCOPES, VERDICTS, type ExceptionScope } from "@/db/schema/values";
import { ANALYSIS_STATUSES, SEVERITIES } from "@/lib/events/types";
import { ALLOWANCE_KINDS } from "@/lib/policy/exception";
import { isPolicyName } from "@/lib/policy/names";
import type { Beneficiary } from "./active-exceptions";

/** The stored status, seen with the clock: one that was proposed or approved can be `expired`. */
export const EXCEPTION_STATES = ["proposed", "approved", "declined", "revoked", "expired"] as const;
export type ExceptionState = (typeof EXCEPTION_STATES)[number];

export const allowanceSchema = z.object({ kind: z.enum(ALLOWANCE_KINDS), target: z.string() });

export const exceptionSchema = allowanceSchema.extend({
  id: z.guid(),
  status: z.enum(EXCEPTION_STATES),
  policy: z.string(),
  scope: z.enum(SCOPES),
  analysis_id: z.string(),
  analysis_status: z.enum(ANALYSIS_STATUSES),
  /** It was proposed from a task or from a request for approval. The other is null. */
  review_id: z.guid().nullable(),
  approval_id: z.guid().nullable(),
  /** The task's verdict now. Null once it is reopened. */
  review_verdict: z.enum(VERDICTS).nullable(),
  cause_severity: z.enum(SEVERITIES).nullable(),
  /** The target that would have been enough, where this one is broader. */
  narrowest: z.string().nullable(),
  /** The first that it opens of the things rated high or critical. */
  opens: z.array(
    z.object({ target: z.string(), severity: z.enum(SEVERITIES), effect: z.string().optional() }),
  ),
  reason: z.string().nullable(),
  expires_at: z.iso.datetime().nullable(),
  proposed_by: z.string(),
  created_at: z.iso.datetime(),
  decided_by: z.string().nullable(),
  decided_at: z.iso.datetime().nullable(),
  decision_note: z.string().nullable(),
  revoked_by: z.string().nullable(),
  revoked_at: z.iso.datetime().nullable(),
});
export type Exception = z.infer<typeof exceptionSchema>;

/** A policy file is not the console's, so it has no runs of its own for an exception to cover. */
export function scopesFor({ policy, source }: Beneficiary): ExceptionScope[] {
  return source !== "file" && isPolicyName(policy) ? [...SCOPES] : ["analysis"];
}
