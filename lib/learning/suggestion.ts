import { z } from "zod";
import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import type { Suggestion } from "@/lib/policy/learn";
import { OMISSION_REASONS } from "@/lib/policy/learn-omissions";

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
  notes: z.array(z.string()),
});
