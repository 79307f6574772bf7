import { createHash } from "node:crypto";
import { resolve } from "node:path";
import type { RunRecord } from "@/lib/events/types";
import { PRESET_NAMES, type PolicyDocument } from "@/lib/policy/document";
import { resolvePolicy, type Policy } from "@/lib/policy/resolve";
import { linkStatus } from "../protection/origin";
import { realPath } from "../protection/second-names";

export interface LoadedPolicy {
  policy: Policy;
  record: NonNullable<RunRecord["policy"]>;
  /** Its real path, when it came from a file on disk. */
  file?: string;
}

function loaded(name: string, document: PolicyDocument, yaml: string): LoadedPolicy {
  const hash = createHash("sha256").update(yaml).digest("hex");
  return { policy: resolvePolicy(document), record: { name, hash, yaml } };
}

/** A preset's name always means the preset, so a job cannot plant a file of that name for the next run. */
export async function loadPolicy(choice = "default"): Promise<LoadedPolicy> {
  const preset = PRESET_NAMES.find((name) => name === choice);
  if (preset) return loaded(preset, { version: 1, extends: preset }, `version: 1\nextends: ${preset}\n`);
  // The YAML parser and the schema are most of the collector's code, and a preset needs neither.
  const { readPolicyFile } = await import("../policy-file");
  const { document, yaml } = readPolicyFile(choice);
  const file = realPath(resolve(choice));
  return {
    ...loaded(choice.slice(choice.lastIndexOf("/") + 1), document, yaml),
    file: linkStatus(file)?.isFile() ? file : undefined,
  };
}
