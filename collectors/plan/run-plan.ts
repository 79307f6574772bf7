import { mkdirSync } from "node:fs";
import { ownFolders } from "@/lib/node/system/folders";
import { AGENTS } from "@/lib/policy/agents";
import { agentOf } from "../sandbox/home/agent-settings";
import type { PreparationHooks } from "../sandbox/preparation";
import { analysisIdsOf } from "./analysis";
import type { RunOptions } from "./options";
import { RecordFile } from "./record-file";
import { loadRunConfig, type RunConfig } from "./run-config";

/** What a run was asked for. It is made once, and its backend and its addons each get all of it. */
export interface RunPlan extends RunConfig, PreparationHooks {
  runId: string;
  /** Its `mode` is the final one, after the policy's `rollout`. */
  options: RunOptions;
  /** Undefined when the job's folder is too wide to be one, and none was named. */
  scratch: string | undefined;
  auditLog: RecordFile | undefined;
  profile: RecordFile | undefined;
  /** The files that the job may read but never write. */
  sealed: string[];
}

/** Where a job works. */
export interface JobLocation {
  /** Its current folder, from which the default analysis id is derived. */
  folder: string;
  findScratch(options: RunOptions): string | undefined;
}

/** Made before the job is confined, since only what exists can be hidden from it. */
function makeSpoolFolder(): void {
  try {
    mkdirSync(ownFolders().spool, { recursive: true, mode: 0o700 });
  } catch {
    // Delivery reports a spool that it cannot use.
  }
}

export async function planRun(
  runId: string,
  asked: RunOptions,
  location: JobLocation,
  hooks: PreparationHooks,
): Promise<RunPlan> {
  const config = await loadRunConfig(asked, analysisIdsOf(asked, location.folder), hooks.notice);
  const isUnchosen = asked.policy === undefined && config.policy.record.assignment === undefined;
  const agent = isUnchosen ? agentOf(asked.command) : undefined;
  if (agent)
    hooks.notice(
      `The default policy gives ${AGENTS[agent].title} neither its login nor its provider. Pass --policy ${agent}.`,
    );
  const options = { ...asked, mode: config.mode };
  const scratch = location.findScratch(options);
  const open = (name: string | undefined, purpose: string): RecordFile | undefined => {
    const file = name === undefined ? undefined : new RecordFile(name, purpose, scratch);
    hooks.defer(() => file?.close());
    return file;
  };
  const [auditLog, profile] = [open(options.auditLog, "audit log"), open(options.profile, "profile")];
  const records = [auditLog?.path, profile?.path, options.resultFile];
  const sealed = [config.policy.file, options.dockerfile, ...records, config.link?.config.authority?.file];
  if (config.link) makeSpoolFolder();
  const files = { scratch, auditLog, profile, sealed: sealed.filter((path) => path !== undefined) };
  return { ...config, ...hooks, ...files, runId, options };
}
