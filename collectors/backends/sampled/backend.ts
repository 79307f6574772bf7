import type { AnalysisStatus, RunMode } from "@/lib/events/types";
import { blindSpots } from "../backends/sampled/blind-spots";
import type { Target } from "../backends/sampled/target";
import { blockInOtherHomes, foldersOf } from "../backends/sampled/watched-context";
import { analysisIdsOf } from "../plan/analysis";
import type { RunOptions } from "../plan/options";
import { RecordFile } from "../plan/record-file";
import { loadRunConfig } from "../plan/run-config";
import type { Degradation } from "../recorder/event-recorder";
import { unhookedGaps } from "../sandbox/hooks/gaps";
import type { PreparationHooks } from "../sandbox/preparation";
import { findScratch, survey } from "../sandbox/view/host-facts";
import type { Reported } from "./reporting";

export interface PreparedWatch extends Reported {
  mode: RunMode;
  status: AnalysisStatus;
  hardLinks: Record<string, string>;
  degradations: Degradation[];
  resultFile: RecordFile | undefined;
}

export async function prepareWatch(
  options: RunOptions,
  target: Target,
  hooks: PreparationHooks,
): Promise<PreparedWatch> {
  const folders = foldersOf(target.main.pid);
  const ids = analysisIdsOf(options, folders.current ?? "/");
  const {
    mode,
    policy: loaded,
    link,
    knownStatus,
    degradations,
  } = await loadRunConfig(options, ids, hooks.notice);
  const policy = loaded.policy;
  const tooWide = ["/", folders.home, ...folders.otherHomes];
  const ownFolder = tooWide.includes(folders.current ?? "/") ? undefined : folders.current;
  const scratch = options.scratch === undefined ? ownFolder : findScratch(options.scratch);
  if (!scratch) hooks.notice("The job is judged as having no scratch folder. Name one with --scratch DIR.");

  const open = (name: string | undefined, purpose: string): RecordFile | undefined => {
    const file = name === undefined ? undefined : new RecordFile(name, purpose, scratch);
    hooks.defer(() => file?.close());
    return file;
  };
  const auditLog = open(options.auditLog, "audit log");
  const resultFile = open(options.resultFile, "result file");

  const { context, hardLinks } = survey(policy, {
    home: folders.home,
    temporaryFolder: folders.temporary,
    read: options.read,
    write: options.write,
    job: {
      command: options.command,
      variables: folders.variables,
      folder: folders.current ?? "/",
      isUnconfined: true,
    },
    scratch: scratch ?? "/nonexistent",
    sealed: [loaded.file, auditLog?.path, resultFile?.path].flatMap((path) => path ?? []),
    consoleUrl: link?.config.url,
  });
  // Those are the collector's streams, which this job does not share.
  context.stdio = [];
  blockInOtherHomes(policy, context, folders);
  const { status, analysisId = ids.id } = await knownStatus;
  return {
    analysisId,
    mode,
    status,
    console: link,
    policy: loaded,
    context,
    containment: { level: "sampled" },
    hardLinks,
    degradations: [...blindSpots(policy), ...unhookedGaps(policy), ...degradations],
    auditLog,
    resultFile,
  };
}
