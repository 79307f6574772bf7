import { mkdirSync } from "node:fs";
import { UserError } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import type { RunContext } from "@/lib/policy/context";
import type { OutputInspection } from "../addons/inspect/output-inspection";
import type { OutputCapture } from "../addons/output-capture";
import type { ProfileFile } from "../addons/profile-file";
import type { Verified } from "../addons/scan/verify-run";
import type { RunSnapshots } from "../addons/workspace/run-snapshots";
import { planContainment, type Containment } from "../backends/host/containment";
import { JobRegistration } from "../backends/job-registration";
import { PrivateFolder } from "../delivery/private-folder";
import type { ConsoleLink } from "../plan/analysis";
import type { KnownStatus } from "../plan/analysis-status";
import type { LoadedPolicy } from "../plan/load-policy";
import type { RunOptions } from "../plan/options";
import { RecordFile } from "../plan/record-file";
import type { RunConfig } from "../plan/run-config";
import type { Degradation } from "../recorder/event-recorder";
import { usualEnvironment } from "../sandbox/home/job-environment";
import type { JobHome } from "../sandbox/home/job-home";
import { enterJobHome, prepareHome } from "../sandbox/home/prepare-home";
import { unhookedGaps } from "../sandbox/hooks/gaps";
import type { RuntimeHooks } from "../sandbox/hooks/runtime-hooks";
import { startTrialEarly } from "../sandbox/isolation/bwrap";
import { isContainerLevel } from "../sandbox/isolation/names";
import { probeMachine } from "../sandbox/isolation/probe";
import { NetworkService } from "../sandbox/network/service";
import type { PreparationHooks } from "../sandbox/preparation";
import {
  inheritedEnvironment,
  passedEnvironment,
  withheldNames,
  type Environment,
} from "../sandbox/view/environment";
import { findScratch, survey } from "../sandbox/view/host-facts";
import { placesToWrite } from "../sandbox/view/job-places";

/** Everything that is settled before a job starts. */
export interface Prepared extends KnownStatus {
  analysisId: string;
  console: ConsoleLink | undefined;
  policy: LoadedPolicy;
  context: RunContext;
  environment: Environment;
  /** For each of the host's files, the copy that the job opens in its place. */
  standIns?: Record<string, string>;
  /** Where the job may save files outside scratch. `root` holds its own /tmp, unless that outlives the run. */
  ownFiles?: { home: JobHome; root?: string };
  containment: Containment;
  network: NetworkService | undefined;
  capture?: OutputCapture;
  inspection?: OutputInspection;
  runtimeHooks?: RuntimeHooks;
  verified?: Verified;
  snapshots?: RunSnapshots;
  post: JobRegistration;
  degradations: Degradation[];
  auditLog: RecordFile | undefined;
  profile?: ProfileFile;
}

/** Made before the job is confined, since only what exists can be hidden from it. */
function makeSpoolFolder(): void {
  try {
    mkdirSync(ownFolders().spool, { recursive: true, mode: 0o700 });
  } catch {
    // Delivery reports a spool that it cannot use.
  }
}

async function openRuntimeHooks(
  { runtimeHooks: isAsked, mode }: RunOptions,
  { policy }: LoadedPolicy,
  context: RunContext,
  { defer }: PreparationHooks,
): Promise<{ runtimeHooks?: RuntimeHooks; hookGaps: Degradation[] }> {
  if (!isAsked) return { hookGaps: unhookedGaps(policy) };
  const opened = (await import("../sandbox/hooks/runtime-hooks")).RuntimeHooks.open(
    policy,
    context,
    mode,
    defer,
  );
  return "setup" in opened ? { runtimeHooks: opened, hookGaps: [] } : { hookGaps: [opened] };
}

export async function prepareRun(
  runId: string,
  options: RunOptions,
  { analysisId, policy, link, knownStatus, degradations: consoleGaps }: RunConfig,
  hooks: PreparationHooks,
): Promise<Prepared> {
  // A container holds even a dry run, since the job cannot do without its image.
  const isConfined = options.mode === "enforce" || isContainerLevel(options.isolation);
  const scratch = findScratch(options.scratch);
  if (!scratch && isConfined) {
    throw new UserError(
      `The job would be free to write anywhere in ${process.cwd()}. Run it from a folder of its own, or pass --scratch DIR.`,
    );
  }

  const machine = await probeMachine();
  if (isConfined && ["auto", "bwrap"].includes(options.isolation)) await startTrialEarly(machine);

  const openRecord = (name: string | undefined, purpose: string): RecordFile | undefined => {
    if (name === undefined) return undefined;
    const file = new RecordFile(name, purpose, options.scratch);
    hooks.defer(() => file.close());
    return file;
  };
  const auditLog = openRecord(options.auditLog, "audit log");
  const profile = openRecord(options.profile, "profile");
  const records = [auditLog?.path, profile?.path, options.resultFile];
  const kept = options.keepContainer
    ? (await import("../backends/container/project")).keptPrivateFolder()
    : undefined;
  const folder = isConfined && scratch ? new PrivateFolder(scratch, kept) : undefined;
  if (!kept) hooks.defer(() => folder?.remove());
  const jobHome = folder && scratch ? enterJobHome(scratch, hooks) : undefined;
  const hasImage =
    options.image !== undefined || options.dockerfile !== undefined || options.keepContainer === true;
  const added = { ...passedEnvironment(policy.policy.environment.pass), ...options.environment };
  if (link) makeSpoolFolder();
  const snapshots = options.snapshot
    ? new (await import("../addons/workspace/run-snapshots")).RunSnapshots(runId, scratch, hooks.notice)
    : undefined;

  const hostFacts = survey(policy.policy, {
    // A dry run may start anywhere. It is then judged as having no scratch folder.
    scratch: scratch ?? "/nonexistent",
    privateFolder: folder?.path,
    jobHome: jobHome?.path,
    read: options.read,
    write: options.write,
    job: {
      command: options.command,
      variables: { ...process.env, ...added },
      hasImage,
      isUnconfined: !folder,
    },
    sealed: [policy.file, options.dockerfile, ...records, link?.config.authority?.file].flatMap(
      (path) => path ?? [],
    ),
    consoleUrl: link?.config.url,
  });
  const { context } = hostFacts;
  if (jobHome) hostFacts.places.add(placesToWrite(policy.policy, context));
  const containment = await planContainment({
    runId,
    options,
    loaded: policy,
    hostFacts,
    machine,
    folder,
    hooks,
  });
  const { container } = containment;
  if (!isConfined && options.isolation !== "auto" && options.isolation !== "off") {
    hooks.notice(`A dry run confines nothing, so --isolation ${options.isolation} is not applied.`);
  }
  // Only the gate can vouch for the job's connections.
  const network = isConfined && (containment.gate || container) ? await NetworkService.open() : undefined;
  hooks.defer(() => network?.close());
  const home =
    folder && prepareHome({ policy: policy.policy, folder, kept: jobHome, hasImage }, hostFacts, hooks);
  const usual = home ? usualEnvironment(context, home.environment) : inheritedEnvironment();
  const environment = {
    // The job's own HOME, TMPDIR and proxy stand against any pattern, and give way only to `--env`.
    ...added,
    ...(container?.environmentFrom(usual) ?? { ...usual, ...network?.environment }),
    ...options.environment,
  };
  if (home) context.withheldVariables = withheldNames(environment);
  const { runtimeHooks, hookGaps } = await openRuntimeHooks(options, policy, context, hooks);
  runtimeHooks?.addTo(environment);
  const verified = options.verify
    ? await (await import("../addons/scan/verify-run")).verifyRun(options, policy.policy, context)
    : undefined;
  const listed = { run_id: runId, analysis_id: analysisId, folder: scratch ?? process.cwd() };
  const post = new JobRegistration({
    ...listed,
    paused: false,
    traced: (containment.gate ?? container) !== undefined,
  });
  hooks.defer(() => post.close());
  return {
    analysisId,
    ...(await knownStatus),
    console: link,
    policy,
    context,
    environment,
    standIns: home?.standIns,
    ownFiles: folder && jobHome && { home: jobHome, root: kept ? undefined : folder.root },
    containment,
    network,
    ...((options.captureOutput || options.inspectOutput) &&
      (await (await import("../addons/output-capture")).openCapture(options, policy.policy, hooks))),
    runtimeHooks,
    verified,
    snapshots,
    post,
    degradations: [...containment.degradations, ...hookGaps, ...(verified?.gaps ?? []), ...consoleGaps],
    auditLog,
    profile:
      profile &&
      new (await import("../addons/profile-file")).ProfileFile(profile, runId, analysisId, options),
  };
}
