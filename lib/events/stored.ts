import { z } from "zod";
import { EVENT_KINDS, RUN_MODES, SEVERITIES, type AuditEvent, type RunMode } from "./types";

/** An event as the console gives it back. */
export interface StoredEvent extends AuditEvent {
  id: number;
  analysis_id: string;
  run_id: string;
  host: string;
  mode: RunMode;
}

export const storedEventSchema: z.ZodType<StoredEvent> = z.object({
  id: z.int(),
  analysis_id: z.string(),
  run_id: z.guid(),
  host: z.string(),
  mode: z.enum(RUN_MODES),
  seq: z.int(),
  ts: z.iso.datetime(),
  kind: z.enum(EVENT_KINDS),
  path_or_addr: z.string(),
  severity: z.enum(SEVERITIES),
  allowed: z.boolean(),
  blocked: z.boolean(),
  count: z.int(),
  pid: z.int().optional(),
  rule: z.string().optional(),
  raw_detail: z.looseObject({}).optional(),
});
