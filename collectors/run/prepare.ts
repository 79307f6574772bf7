import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { AnalysisStatus } from "@/lib/events/types";
import type { RunContext } from "@/lib/policy/context";
import { fetchAnalysisStatus } from "../delivery/client";
import { readConsoleConfig, type ConsoleConfig } from "../delivery/config";
import type { Delivery } from "../delivery/delivery";
import { messageOf, UserError } from "../errors";
import type { Degradation } from "../events/referee";
import { sanitiseCommand } from "../events/sanitise";
import { probeMachine } from "../isolation/probe";
import { planContainment, type Containment } from "./containment";
import { inheritedEnvironment, minimalEnvironment, type Environment } from "./environment";
import { loadPolicy, type LoadedPolicy } from "./load-policy";
import type { RunOptions } from "./options";
import { PrivateFolder } from "./private-folder";
import { RecordFile } from "./record-file";
import { findScratch, realHome, survey } from "./run-context";

interface ConsoleLink {
  config: ConsoleConfig;
  /** Loaded only for a run that reports, since its spool needs the kernel. */
  Delivery: typeof Delivery;
}

/** Everything that is settled before a job starts. */
export interface Prepared {
  analysisId: string;
  status: AnalysisStatus;
  console: ConsoleLink | undefined;
  policy: LoadedPolicy;
  context: RunContext;
  environment: Environment;
  containment: Containment;
  degradations: Degradation[];
  auditLog: RecordFile | undefined;
}

export interface PreparationHooks {
  notice(line: string): void;
  /** Registers something to undo when the run is over, however it ends. */
  defer(cleanUp: () => void): void;
}

/** The same command in the same folder is the same analysis. A secret that changes does not make another. */
function deriveAnalysisId(command: string[]): string {
  const folder = process.cwd();
  const hash = createHash("sha256").update(JSON.stringify([folder, sanitiseCommand(command)]));
  const name =
    basename(folder)
      .replace(/[^\w.-]+/g, "-")
      .slice(0, 40) || "job";
  return `${name}-${hash.digest("hex").slice(0, 10)}`;
}

async function chooseConsole(
  options: RunOptions,
  hooks: PreparationHooks,
  gaps: Degradation[],
): Promise<ConsoleLink | undefined> {
  if (options.offline) return undefined;
  try {
    const config = readConsoleConfig();
    if (!config) hooks.notice("No console is configured, so this run is offline.");
    return config && { config, Delivery: (await import("../delivery/delivery")).Delivery };
  } catch (error) {
    if (options.mode === "enforce") throw error;
    gaps.push({ id: "no_console", message: `This run is not reported. ${messageOf(error)}` });
    return undefined;
  }
}

async function askStatus(
  config: ConsoleConfig,
  analysisId: string,
  gaps: Degradation[],
): Promise<AnalysisStatus> {
  try {
    return await fetchAnalysisStatus(config, analysisId);
  } catch (error) {
    gaps.push({
      id: "status_unknown",
      message: `Whether this analysis is quarantined is unknown. ${messageOf(error)}`,
    });
    return "active";
  }
}

export async function prepareRun(options: RunOptions, hooks: PreparationHooks): Promise<Prepared> {
  const enforcing = options.mode === "enforce";
  const policy = await loadPolicy(options.policy);
  const scratch = findScratch(options.scratch);
  if (!scratch && enforcing) {
    throw new UserError(
      `The job would be free to write anywhere in ${process.cwd()}. Run it from a folder of its own, or pass --scratch DIR.`,
    );
  }

  const analysisId = options.analysisId ?? deriveAnalysisId(options.command);
  const consoleGaps: Degradation[] = [];
  const link = await chooseConsole(options, hooks, consoleGaps);
  const status = link && askStatus(link.config, analysisId, consoleGaps);
  const machine = await probeMachine();

  const auditLog =
    options.auditLog === undefined
      ? undefined
      : new RecordFile(options.auditLog, "audit log", options.scratch);
  hooks.defer(() => auditLog?.close());
  const folder = enforcing ? new PrivateFolder(realHome()) : undefined;
  hooks.defer(() => folder?.remove());
  const keepsHome = policy.policy.environment.home === "real";
  const environment = {
    ...(folder ? minimalEnvironment(folder, realHome(), keepsHome) : inheritedEnvironment()),
    ...options.environment,
  };

  const surroundings = survey(policy.policy, {
    // A dry run may start anywhere. It is then judged as having no scratch folder.
    scratch: scratch ?? "/nonexistent",
    privateFolder: folder?.path,
    sealed: [policy.file, auditLog?.path, options.resultFile].flatMap((path) => path ?? []),
    consoleUrl: link?.config.url,
  });
  const containment = planContainment(options, policy, surroundings, machine, environment);
  return {
    analysisId,
    status: (await status) ?? "active",
    console: link,
    policy,
    context: surroundings.context,
    environment,
    containment,
    degradations: [...containment.degradations, ...consoleGaps],
    auditLog,
  };
}
