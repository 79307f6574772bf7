import { z } from "zod";
import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import type { Suggestion } from "@/lib/policy/suggest/learn";
import { OMISSION_REASONS } from "@/lib/policy/suggest/omissions";

export const suggestionSchema: z.ZodType<Suggestion> = z.object({
  yaml: z.string(),
  runs: z.int(),
  events: z.int(),
  left_out: z.array(
    z.object({
      kind: z.enum(EVENT_KINDS),
      target: z.string(),
      severity: z.enum(SEVERITIES),
      reason: z.enum(OMISSION_REASONS),
      count: z.number(),
    }),
  ),
  left_out_unlisted: z.number(),
  denied: z.array(
    z.object({
      kind: z.enum(EVENT_KINDS),
      target: z.string(),
      count: z.number(),
      choice: z.string(),
      granted: z.boolean(),
    }),
  ),
  notes: z.array(z.string()),
});

export const suggestionQuerySchema = z.object({
  grant: z
    .union([z.string(), z.array(z.string())])
    .optional()
    .describe("The `choice` of a denied attempt to allow. Repeatable."),
});
export type SuggestionQuery = z.output<typeof suggestionQuerySchema>;
