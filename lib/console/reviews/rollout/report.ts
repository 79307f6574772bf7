import { z } from "zod";
import { causeSchema, runExampleSchema } from "@/lib/console/policies/replay/report";

const rolloutCauseSchema = causeSchema.extend({
  /** The same as a review's, had the run been enforced. */
  key: z.string(),
  rule: z.string().nullable(),
  runs: z.int(),
  analyses: z.int(),
  hosts: z.int(),
  first_seen: z.iso.datetime(),
  last_seen: z.iso.datetime(),
  /** The newest. */
  examples: z.array(runExampleSchema),
});
export type RolloutCause = z.infer<typeof rolloutCauseSchema>;

const readinessSchema = z.object({
  dry_runs: z.int(),
  would_quarantine: z.int(),
  /** Finished, with nothing that quarantines. */
  clean: z.int(),
  /** Clean runs in which enforcement would still have blocked something other than a routine probe. */
  clean_with_denials: z.int(),
  /** Runs that have not finished, and so far have done nothing that would quarantine. */
  unfinished: z.int(),
});
export type Readiness = z.infer<typeof readinessSchema>;

const hostSchema = readinessSchema.extend({ host: z.string(), last_run_at: z.iso.datetime() });
export type RolloutHost = z.infer<typeof hostSchema>;

export const rolloutSchema = readinessSchema.extend({
  /** The most runs first. A run counts under each of its causes. */
  causes: z.array(rolloutCauseSchema),
  more_causes: z.boolean(),
  /** The least ready first. */
  hosts: z.array(hostSchema),
  /** Set when there were too many dry runs: only those from this time on were counted. */
  counted_since: z.iso.datetime().nullable(),
});
export type Rollout = z.infer<typeof rolloutSchema>;
