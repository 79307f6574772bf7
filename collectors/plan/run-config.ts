import { existsSync } from "node:fs";
import { hostname } from "node:os";
import type { RunMode } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { assignmentFor, describeAssignment } from "@/lib/policy/assignment";
import type { PolicyException } from "@/lib/policy/exception";
import { isPolicyName, isPresetName } from "@/lib/policy/names";
import { rolloutMode, versionFor } from "@/lib/policy/rollout";
import { STATUS_TIMEOUT_MS } from "../delivery/client";
import { readConsoleConfig, type ConsoleConfig } from "../delivery/config";
import { ownerOf } from "../delivery/identity";
import type { Degradation } from "../recorder/event-recorder";
import { chooseConsole, type AnalysisIds, type ConsoleLink } from "./analysis";
import type { KnownStatus } from "./analysis-status";
import type { ConsolePolicy, PolicyRequest } from "./console-policy";
import { loadFile, loadPreset, loadVersion, NoSuchPolicy, type LoadedPolicy } from "./load-policy";
import type { RunOptions } from "./options";

type ConfigOptions = Pick<RunOptions, "policy" | "offline" | "mode" | "isModeChosen" | "labels">;
type Notice = (line: string) => void;

/** What a run is under, as its flags and the console settle it. */
export interface RunConfig {
  analysisId: string;
  mode: RunMode;
  policy: LoadedPolicy;
  link: ConsoleLink | undefined;
  /** Still under way, so that other preparation can go on beside it. */
  knownStatus: Promise<KnownStatus>;
  /** Complete once `knownStatus` has settled. */
  degradations: Degradation[];
}

/** The console whose cache and holds an offline run uses. */
function configuredConsole(notice: Notice): ConsoleConfig | undefined {
  try {
    return readConsoleConfig();
  } catch (error) {
    notice(`No cached policy or exception is used. ${messageOf(error)}`);
    return undefined;
  }
}

function loadWithoutConsole(name: string): LoadedPolicy {
  if (isPresetName(name)) return loadPreset(name);
  throw new NoSuchPolicy(name, `Policy ${name} is no preset, and there is no console to fetch it from.`);
}

function withExceptions(loaded: LoadedPolicy, exceptions: PolicyException[] = []): LoadedPolicy {
  return { ...loaded, policy: { ...loaded.policy, exceptions } };
}

/** The console's policy of this name, or the one that it assigns to a job that named none. */
async function loadNamed(
  name: string,
  source: ConsolePolicy,
  options: ConfigOptions,
  gaps: Degradation[],
): Promise<LoadedPolicy> {
  const { labels } = options;
  const [current, exceptions] = await Promise.all([source.policy(), source.exceptions()]);
  const assignments = options.policy === undefined ? (current.assignments ?? []) : [];
  const assigned = assignmentFor(assignments, { host: hostname(), labels });
  if (!assigned) {
    gaps.push(...source.degradations);
    return withExceptions(await loadVersion(name, versionFor(current, labels)), exceptions);
  }
  const { policy } = assigned;
  const loaded = await loadNamed(policy, source.forName(policy), { ...options, policy }, gaps);
  return { ...loaded, record: { ...loaded.record, assignment: describeAssignment(assigned) } };
}

function modeOf(options: ConfigOptions, { policy, record }: LoadedPolicy, notice: Notice): RunMode {
  if (options.isModeChosen) return options.mode;
  const { mode, rule, entry } = rolloutMode(policy.rollout, { host: hostname(), labels: options.labels });
  if (mode === "dry-run") {
    notice(
      `This is a dry run, and nothing is enforced: policy ${record.name} has ${rule}: ${entry}. Pass --enforce to override that.`,
    );
  }
  return mode;
}

/** These modules are loaded only when there is a console, since they need the kernel's locks. */
async function askConsole(
  request: Omit<PolicyRequest, "contact">,
  ids: AnalysisIds,
  gaps: Degradation[],
): Promise<{ source: ConsolePolicy; knownStatus: Promise<KnownStatus> }> {
  const { config, offline, notice } = request;
  const spoolFolder = ownFolders().spool;
  const { contactConsole } = await import("../delivery/contact");
  const contact = offline
    ? Promise.resolve({ owner: ownerOf(spoolFolder, config) })
    : contactConsole({
        config,
        spoolFolder,
        timeoutMs: STATUS_TIMEOUT_MS,
        report: (_kind, message) => notice(message),
      });
  return {
    knownStatus: (await import("./analysis-status")).findStatusOfAll(ids, {
      offline,
      notice,
      gaps,
      console: { config, contact },
    }),
    source: new (await import("./console-policy")).ConsolePolicy({ ...request, contact }),
  };
}

/** Unsetting a variable must not release a job. A machine that has never had a console has no spool. */
async function statusWithoutConsole(ids: AnalysisIds, notice: Notice): Promise<KnownStatus> {
  if (!existsSync(ownFolders().spool)) return { status: "active" };
  return (await import("./analysis-status")).findStatusOfAll(ids, { offline: true, notice, gaps: [] });
}

/** Asks the console for the status, the policy and the exceptions at once, so a dead one costs one timeout. */
export async function loadRunConfig(
  options: ConfigOptions,
  ids: AnalysisIds,
  notice: Notice,
): Promise<RunConfig> {
  const analysisId = ids.id;
  const choice = options.policy ?? "default";
  const file = isPolicyName(choice) ? undefined : await loadFile(choice);
  const name = file?.record.name ?? choice;
  const degradations: Degradation[] = [];
  const link = await chooseConsole(options, { notice }, degradations);

  const { offline = false } = options;
  const config = offline ? configuredConsole(notice) : link?.config;
  const asked =
    config &&
    (await askConsole({ config, offline, name, isFile: !!file, analysisId, notice }, ids, degradations));
  const { source, knownStatus = statusWithoutConsole(ids, notice) } = asked ?? {};
  try {
    const policy =
      source && !file
        ? await loadNamed(name, source, options, degradations)
        : withExceptions(file ?? loadWithoutConsole(name), await source?.exceptions());
    if (file) degradations.push(...(source?.degradations ?? []));
    return { analysisId, mode: modeOf(options, policy, notice), policy, link, knownStatus, degradations };
  } catch (error) {
    if (!(error instanceof NoSuchPolicy) || options.mode === "enforce") throw error;
    // A dry run stands in front of production, so it starts the job whatever else is wrong.
    const message = `${error.message} This dry run is judged by the built-in default instead.`;
    degradations.push({ id: "policy_missing", message });
    return { analysisId, mode: "dry-run", policy: loadPreset("default"), link, knownStatus, degradations };
  }
}
