import * as z from "zod/mini";
import { EVENT_KINDS, RUN_MODES, RUN_OUTCOMES, SEVERITIES } from "../events/types";
import { COVERAGES, NAME_LISTS, PROFILE_FORMAT, PROFILE_PARTS, type Profile } from "./profile";

const text = z.nullable(z.string());
const names = z.array(z.string());
const verdict = { kind: z.enum(EVENT_KINDS), severity: z.enum(SEVERITIES), blocked: z.boolean() };

function each<const Key extends string, Value>(keys: readonly Key[], value: Value): Record<Key, Value> {
  return Object.fromEntries(keys.map((key) => [key, value])) as Record<Key, Value>;
}

export const profileSchema: z.ZodMiniType<Profile> = z.object({
  format: z.literal(PROFILE_FORMAT),
  version: z.int(),
  run_id: z.string(),
  content: z.object({
    ...each(NAME_LISTS, names),
    denials: z.array(z.object({ ...verdict, target: z.string(), rule: text })),
    degradations: names,
    policy_hash: text,
    coverage: z.object(each(PROFILE_PARTS, z.enum(COVERAGES))),
  }),
  run: z.object({
    ...each(["id", "analysis_id", "host", "started_at"], z.string()),
    ...each(["isolation", "policy_name", "finished_at", "home", "scratch", "private_folder"], text),
    command: names,
    mode: z.enum(RUN_MODES),
    outcome: z.nullable(z.enum(RUN_OUTCOMES)),
    exit_code: z.nullable(z.int()),
    job_home: z.optional(z.string()),
    private_temporary: z.optional(z.object({ folders: names, shared: names })),
    cores: z.number(),
    links: z.record(z.string(), names),
  }),
  counters: z.object(
    each(
      ["attempts", "denied", "processes", "peak_depth", "peak_fanout", "bytes_sent", "bytes_received"],
      z.number(),
    ),
  ),
  events: z.array(
    z.object({
      ...verdict,
      path_or_addr: z.string(),
      allowed: z.boolean(),
      count: z.number(),
      rule: z.optional(z.string()),
      raw_detail: z.record(z.string(), z.unknown()),
    }),
  ),
  sha256: z.string(),
});
