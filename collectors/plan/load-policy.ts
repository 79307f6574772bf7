import { createHash } from "node:crypto";
import { resolve } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import type { PolicyDocument, PresetName } from "@/lib/policy/document";
import { isPresetName, presetYaml } from "@/lib/policy/names";
import { resolvePolicy, type Policy } from "@/lib/policy/resolve";
import type { RunRecord } from "@/lib/policy/run-record";
import type { PolicyVersion } from "../delivery/policy-client";
import { linkStatus } from "../linux/origin";
import { realPath } from "../linux/second-names";

type PolicyRecord = NonNullable<RunRecord["policy"]>;

export interface LoadedPolicy {
  policy: Policy;
  record: PolicyRecord;
  /** Its real path, when it came from a file on disk. */
  file?: string;
}

/** A name that gives no policy to run under. */
export class NoSuchPolicy extends UserError {
  constructor(name: string, cause: string) {
    // A name never means a file, so a job cannot plant one for the next run.
    super(
      linkStatus(name)?.isFile() ? `${cause} For the file of that name, write --policy ./${name}.` : cause,
    );
  }
}

function loaded(document: PolicyDocument, record: Omit<PolicyRecord, "hash">): LoadedPolicy {
  const hash = createHash("sha256").update(record.yaml).digest("hex");
  return { policy: resolvePolicy(document), record: { ...record, hash } };
}

export function loadPreset(name: PresetName): LoadedPolicy {
  return loaded(
    { version: 1, extends: name },
    { name, yaml: presetYaml(name), source: "preset", version: 0 },
  );
}

export async function loadVersion(name: string, { version, yaml }: PolicyVersion): Promise<LoadedPolicy> {
  if (version === 0 && isPresetName(name)) return loadPreset(name);
  // The YAML parser and the schema are most of the collector's code, and a preset needs neither.
  const { parsePolicy, PolicyError } = await import("@/lib/policy/parse/parse");
  try {
    return loaded(parsePolicy(yaml), { name, yaml, source: "console", version });
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    const faults = error.issues.map(({ line, message }) => `Line ${line}: ${message}`).join(" ");
    throw new NoSuchPolicy(
      name,
      `This collector cannot read version ${version} of policy ${name}, and may be older than the console. ${faults}`,
    );
  }
}

export async function loadFile(path: string): Promise<LoadedPolicy> {
  const { readPolicyFile } = await import("./policy-file");
  const { document, yaml } = readPolicyFile(path);
  const file = realPath(resolve(path));
  return {
    ...loaded(document, { name: path.slice(path.lastIndexOf("/") + 1), yaml, source: "file" }),
    file: linkStatus(file)?.isFile() ? file : undefined,
  };
}
