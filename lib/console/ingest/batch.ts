import { z } from "zod";
import { runChangesSchema } from "@/lib/events/changes";
import { analysisIdSchema, instantSchema, storable, textSchema, uuidSchema } from "@/lib/events/fields";
import { resourcesSchema } from "@/lib/events/resources";
import {
  ANALYSIS_STATUSES,
  EVENT_KINDS,
  MAX_EVENTS_PER_BATCH,
  RUN_MODES,
  RUN_OUTCOMES,
  SEVERITIES,
  type IngestReply,
} from "@/lib/events/types";
import { POLICY_SOURCES } from "@/lib/policy/names";
import { policyExceptionSchema, runFactsSchema } from "@/lib/policy/recorded/run-schemas";

export const MAX_BATCH_BYTES = 64 * 2 ** 20;
const MAX_TEXT_LENGTH = 32_768;

/** Long text is cut, never refused: a job must not hide an attempt by making it long. */
const clippedText = z
  .string()
  .overwrite((text) =>
    storable(text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH - 1)}…` : text),
  );

const MAX_CAPTURE_LENGTH = 65_536;

const entryScriptSchema = z
  .object({ path: clippedText, text: z.string(), truncated: z.boolean().default(false) })
  .overwrite(({ path, text, truncated }) => ({
    path,
    text: storable(text.slice(0, MAX_CAPTURE_LENGTH)),
    truncated: truncated || text.length > MAX_CAPTURE_LENGTH,
  }));

const outputTailSchema = z.string().overwrite((text) => storable(text.slice(-MAX_CAPTURE_LENGTH)));

const ZONED_TIME = /^[+-]?\d{4,6}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;

/** A wild clock must not cost a run its events, so an impossible time becomes the time of arrival. */
const runTimeSchema = z.preprocess(
  (time: string) =>
    typeof time === "string" && ZONED_TIME.test(time) && !instantSchema.safeParse(time).success
      ? new Date().toISOString()
      : time,
  instantSchema,
);

export const seqSchema = z.int().min(1);

export const incomingEventSchema = z.object({
  seq: seqSchema,
  ts: instantSchema,
  kind: z.enum(EVENT_KINDS),
  path_or_addr: clippedText,
  severity: z.enum(SEVERITIES),
  allowed: z.boolean(),
  blocked: z.boolean(),
  count: z.int().min(1).nullish(),
  pid: z.int32().nullish(),
  rule: clippedText.nullish(),
  raw_detail: z.unknown().optional(),
});
export type IncomingEvent = z.output<typeof incomingEventSchema>;

const incomingRunSchema = z.object({
  id: uuidSchema,
  analysis_id: analysisIdSchema,
  command: z.array(clippedText),
  host: textSchema(255),
  mode: z.enum(RUN_MODES),
  started_at: runTimeSchema,
  policy: z
    .object({
      // It is indexed, and an index entry holds about 2,700 bytes.
      name: z.string().overwrite((name) => storable(name.slice(0, 255))),
      hash: clippedText,
      yaml: textSchema(2 ** 21),
      source: z.enum(POLICY_SOURCES).nullish(),
      version: z.int32().min(0).nullish(),
      assignment: clippedText.nullish(),
    })
    .nullish(),
  exceptions: z.array(policyExceptionSchema).nullish(),
  facts: runFactsSchema.nullish(),
  quarantine_at: z.enum(SEVERITIES).nullish(),
  isolation: clippedText.nullish(),
  home: clippedText.nullish(),
  scratch: clippedText.nullish(),
  labels: z.record(clippedText, clippedText).nullish(),
  collector_version: clippedText.nullish(),
  finished_at: runTimeSchema.nullish(),
  cut_short: z.boolean().nullish().describe("Its collector died, and `finished_at` is when it last wrote."),
  exit_code: z.int32().nullish(),
  last_seq: z.int().min(0).nullish(),
  outcome: z.enum(RUN_OUTCOMES).nullish(),
  resources: resourcesSchema.nullish(),
  entry_script: entryScriptSchema.nullish(),
  output_tail: outputTailSchema.nullish(),
  changes: runChangesSchema.nullish(),
});
export type IncomingRun = z.output<typeof incomingRunSchema>;

/** Events are checked one by one later, so that a bad one does not sink the rest. */
export const batchSchema = z.object({
  run: incomingRunSchema,
  events: z.array(z.unknown()).max(MAX_EVENTS_PER_BATCH),
});
export type Batch = z.input<typeof batchSchema>;

export const ingestReplySchema: z.ZodType<IngestReply> = z.object({
  accepted: z.int(),
  duplicates: z.int(),
  rejected: z.array(z.object({ index: z.int(), message: z.string() })),
  analysis_status: z.enum(ANALYSIS_STATUSES),
  holds_version: z.string().optional().describe("Changes whenever the list at `/holds` does."),
  review_id: z.guid().nullable().optional().describe("For an imported run: the task that covers it."),
});
