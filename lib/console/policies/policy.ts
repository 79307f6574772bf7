import { createHash } from "node:crypto";
import { z } from "zod";
import type { policyVersions } from "@/db/schema";
import type { PresetName } from "@/lib/policy/document";
import { presetYaml } from "@/lib/policy/names";
import { MAX_POLICY_BYTES, quoted } from "@/lib/policy/parse/error";
import { AppError } from "../base/errors";

/** JSON spends up to six bytes on one of the text's, and the refusal should be about the policy's own size. */
export const MAX_POLICY_BODY_BYTES = 7 * MAX_POLICY_BYTES;

export const versionNumberSchema = z.int32().min(0);

/** Version 0 is a preset as it is built in, which has no author or time. */
export const versionSummarySchema = z.object({
  name: z.string(),
  version: versionNumberSchema,
  hash: z.string(),
  author: z.string().nullable(),
  note: z.string().nullable(),
  only_for: z
    .string()
    .nullable()
    .describe("The label, as KEY=VALUE, of the only jobs that get this version."),
  created_at: z.string().nullable(),
});
export type VersionSummary = z.infer<typeof versionSummarySchema>;

export const policyVersionSchema = versionSummarySchema.extend({
  yaml: z.string(),
  otherwise: z
    .object({ version: versionNumberSchema, yaml: z.string() })
    .optional()
    .describe("For the current version, if it has `only_for`: what other jobs get."),
  assignments: z
    .array(z.object({ label: z.string().nullable(), host: z.string().nullable(), policy: z.string() }))
    .optional()
    .describe("For the current `default`, if there are any: which jobs get another policy instead."),
});
export type PolicyVersion = z.infer<typeof policyVersionSchema>;

type Row = typeof policyVersions.$inferSelect;

/** The same as a run's `policy.hash`. */
export function hashOf(yaml: string): string {
  return createHash("sha256").update(yaml).digest("hex");
}

export function summaryOf(row: Omit<Row, "yaml">): VersionSummary {
  return {
    name: row.name,
    version: row.version,
    hash: row.hash,
    author: row.authorName,
    note: row.note,
    only_for: row.onlyFor,
    created_at: row.createdAt.toISOString(),
  };
}

export function versionOf(row: Row): PolicyVersion {
  return { ...summaryOf(row), yaml: row.yaml };
}

export function builtInSummary(name: PresetName): VersionSummary {
  return {
    name,
    version: 0,
    hash: hashOf(presetYaml(name)),
    author: null,
    note: null,
    only_for: null,
    created_at: null,
  };
}

export function builtInVersion(name: PresetName): PolicyVersion {
  return { ...builtInSummary(name), yaml: presetYaml(name) };
}

export function noSuchPolicy(name: string): AppError {
  return new AppError("not_found", `There is no policy named ${quoted(name)}.`);
}
