import { z } from "zod";
import { analysisIdSchema, commaList, pageFields, textSchema, timeFilterSchema, uuidSchema } from "./fields";
import { EVENT_KINDS, RUN_MODES, SEVERITIES } from "./types";

const labelSchema = textSchema(5000).regex(/^[^=]+=/, "expected KEY=VALUE");

/** Takes a URL's strings or typed values, so its output is valid input too. */
export const eventFiltersSchema = z.object({
  analysis_id: analysisIdSchema.optional(),
  run_id: uuidSchema.optional(),
  severity: commaList(z.enum(SEVERITIES)).optional(),
  kind: commaList(z.enum(EVENT_KINDS)).optional(),
  blocked: z.union([z.boolean(), z.stringbool()], "expected true or false").optional(),
  host: textSchema(255).optional(),
  mode: z.enum(RUN_MODES).optional(),
  /** The run must have every one of these. */
  label: z.preprocess((given: string | string[]) => [given].flat(), z.array(labelSchema).max(20)).optional(),
  /** Part of the target, in any letter case. Pages write a HOME as `~`, which no stored target has. */
  q: textSchema(1000)
    .overwrite((text) => text.replace(/^~\//, "/"))
    .optional(),
  /** The whole target. */
  target: textSchema(32_768).optional(),
  rule: textSchema(32_768).optional(),
  since: timeFilterSchema.optional(),
  until: timeFilterSchema.optional(),
});
export type EventFilters = z.output<typeof eventFiltersSchema>;

export const eventQuerySchema = eventFiltersSchema.extend(pageFields);
export type EventQuery = z.input<typeof eventQuerySchema>;
