import { z } from "zod";
import { EVENT_KINDS, RUN_MODES, SEVERITIES } from "@/lib/events/types";

/** `raised` and `lowered`: the answer is the same, but the event has crossed `quarantine_at`. */
export const CHANGES = ["denied", "allowed", "raised", "lowered"] as const;
export type Change = (typeof CHANGES)[number];

/** What a replay cannot judge, and why. */
export const BLIND_SPOTS = {
  cut_short: "The job was stopped before its end, so what it would have done next is unknown.",
  unfinished: "The run has not finished. Only what has arrived is judged.",
  incomplete: "Some of the run's events never arrived.",
  sampled: "The run was only sampled, so short-lived attempts are missing.",
  policy_unreadable: "The policy that the run recorded cannot be read, so the run is left out.",
  run_unreadable:
    "Something that the run recorded, such as an exception, cannot be read. The run is not judged from there on.",
  folded:
    "Attempts under a quiet prefix were counted without their paths, and the policy now treats some paths there differently from others.",
  address_unknown:
    "The name was denied before its address was known. It counts as allowed, but stays denied if it leads to a private or blocked address.",
  name_unknown: "Sampling saw an address without its name, and the policy decides by name.",
  redacted: "Part of the target was redacted or cut off, and the decision may depend on that part.",
  link: "The job asked for a path that the policy now blocks, and a link led elsewhere. Only its host can tell whether the block follows the link.",
  context_missing: "The decision depends on a HOME, scratch or private folder that the run did not record.",
  not_reproduced: "The run's own policy does not give the recorded decision, so something else decided it.",
  no_policy_meaning:
    "No rule decides these: exits, notices, the collector's built-in decisions, and targets that are no path or address.",
} as const;
export type BlindSpot = keyof typeof BLIND_SPOTS;

export const runExampleSchema = z.object({
  run_id: z.guid(),
  analysis_id: z.string(),
  host: z.string(),
  mode: z.enum(RUN_MODES),
  started_at: z.iso.datetime(),
});
export type RunExample = z.infer<typeof runExampleSchema>;

export const causeSchema = z.object({
  kind: z.enum(EVENT_KINDS),
  /** The run's HOME is written `~`, and its scratch folder `.`. */
  target: z.string(),
  severity: z.enum(SEVERITIES),
});
export type Cause = z.infer<typeof causeSchema>;

const changedTargetSchema = causeSchema.extend({
  recorded_severity: z.enum(SEVERITIES),
  count: z.number(),
  runs: z.int(),
  examples: z.array(runExampleSchema),
});

const changeGroupSchema = z.object({
  change: z.enum(CHANGES),
  /** What decides it now. */
  rule: z.string(),
  entry: z.string().nullable(),
  count: z.number(),
  runs: z.int(),
  /** The most frequent. Their counts may add up to less than the group's. */
  targets: z.array(changedTargetSchema),
});
export type ChangeGroup = z.infer<typeof changeGroupSchema>;

const changedRunsSchema = z.object({
  runs: z.int(),
  enforced: z.int(),
  dry_runs: z.int(),
  /** The newest. */
  examples: z.array(runExampleSchema.extend({ cause: causeSchema })),
});
export type ChangedRuns = z.infer<typeof changedRunsSchema>;

const unjudgedSchema = z.object({
  reason: z.enum(Object.keys(BLIND_SPOTS) as BlindSpot[]),
  message: z.string(),
  /** 0 when it concerns whole runs. */
  count: z.number(),
  runs: z.int(),
  examples: z.array(runExampleSchema.extend({ target: z.string().optional() })),
});
export type Unjudged = z.infer<typeof unjudgedSchema>;

/** Every count of events is a sum of their `count`. */
export const replayReportSchema = z.object({
  newly_denied: z.number(),
  newly_allowed: z.number(),
  severity_raised: z.number(),
  severity_lowered: z.number(),
  runs: z.int(),
  events: z.number(),
  would_quarantine: changedRunsSchema,
  would_spare: changedRunsSchema,
  would_not_enforce: z.int().describe("Enforced runs that the draft's `rollout` would have made dry runs."),
  changes: z.array(changeGroupSchema),
  unjudged: z.array(unjudgedSchema),
});
export type ReplayReport = z.infer<typeof replayReportSchema>;
