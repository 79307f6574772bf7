import { fileZones, type FileZones } from "@/lib/policy/file-zones";
import { isWithin } from "@/lib/policy/path-map";
import { builtFile } from "../built-files";
import { UserError } from "../errors";
import type { Degradation } from "../events/referee";
import type { GateSettings } from "../gate/settings";
import { LANDLOCK } from "../isolation/landlock";
import type { Isolation, Machine } from "../isolation/level";
import { readProcText } from "../proc/read";
import { MAX_FOLDERS_SEARCHED } from "../protection/find-protected";
import { linkStatus } from "../protection/origin";
import { ProtectedFiles } from "../protection/protected-files";
import { asAssignments, type Environment } from "./environment";
import type { LoadedPolicy } from "./load-policy";
import type { RunOptions } from "./options";
import type { Surroundings } from "./run-context";

const USUAL_OPEN_FILE_LIMIT = 1024;
const NO_ISOLATION: Isolation = { wrapper: [], landlock: undefined, namespaces: false, degradations: [] };

/** How one job will be held, and what that leaves open. */
export interface Containment {
  level: string;
  /** Undefined where the job cannot be traced. */
  gate: Omit<GateSettings, "backlog"> | undefined;
  /** Undefined in a dry run, which protects nothing. */
  protectedFiles: ProtectedFiles | undefined;
  degradations: Degradation[];
}

/** Node has already raised its own, so the parent's is the best record of what the user had. */
function inheritedOpenFileLimit(): number {
  const limit = /^Max open files\s+(\d+)/m.exec(readProcText(`${process.ppid}/limits`) ?? "")?.[1];
  return Number(limit ?? USUAL_OPEN_FILE_LIMIT);
}

function enforcementGaps(
  machine: Machine,
  { hardLinks }: Surroundings,
  files: ProtectedFiles,
): Degradation[] {
  const gaps: Degradation[] = [];
  if (machine.noBorrowing) {
    const message = `A job that races the gate could reach an address other than the one judged: ${machine.noBorrowing}.`;
    gaps.push({ id: "network_race", message });
  }
  const [linked] = Object.values(hardLinks);
  if (linked) {
    gaps.push({
      id: "hard_link",
      message: `${linked} has a second name, under which only the gate blocks it.`,
    });
  }
  if (!files.found.complete) {
    const message = `Only the gate guards protected paths beyond the first ${MAX_FOLDERS_SEARCHED} writable folders.`;
    gaps.push({ id: "protected_search", message });
  }
  return gaps;
}

/** The kernel grants folders, not names, so one that is missing now stays out of reach. */
function missingFolders({ writable }: FileZones): Degradation[] {
  const present = writable.filter(({ path }) => linkStatus(path));
  const missing = writable.filter(
    ({ path, rule }) =>
      rule === "fs_writes.allowed_prefixes" && !present.some((zone) => isWithin(path, zone.path)),
  );
  if (missing.length === 0) return [];
  const names = [...new Set(missing.map(({ entry }) => entry))].join(", ");
  return [
    {
      id: "missing_folder",
      message: `The policy allows writing to ${names}, which must exist before the run.`,
    },
  ];
}

export function planContainment(
  options: RunOptions,
  { policy, file }: LoadedPolicy,
  surroundings: Surroundings,
  machine: Machine,
  environment: Environment,
): Containment {
  const { mode } = options;
  const { context, hardLinks } = surroundings;
  let isolation = NO_ISOLATION;
  let protectedFiles: ProtectedFiles | undefined;
  const degradations: Degradation[] = [];

  if (mode === "enforce") {
    const obstacle = machine.noTracing ?? LANDLOCK.obstacle(machine);
    if (obstacle) throw new UserError(`Nothing can be enforced: ${obstacle}. See \`sandbox-audit doctor\`.`);
    protectedFiles = new ProtectedFiles(
      fileZones(policy, context),
      policy.fs_writes.protected_paths,
      file ? [file] : [],
    );
    context.protectedTargets = protectedFiles.linkTargets;
    const zones = fileZones(policy, context);
    isolation = LANDLOCK.prepare({ machine, zones, protectedPaths: protectedFiles.found.paths });
    degradations.push(
      ...isolation.degradations,
      ...enforcementGaps(machine, surroundings, protectedFiles),
      ...missingFolders(zones),
    );
  } else if (machine.noTracing) {
    degradations.push({
      id: "no_gate",
      message: `The job's attempts are not recorded: ${machine.noTracing}.`,
    });
    return { level: "off", gate: undefined, protectedFiles, degradations };
  }

  const gate: Containment["gate"] = {
    mode,
    policy,
    context,
    hardLinks,
    origin: protectedFiles?.origin ?? { startedAtMs: Date.now(), oldInodes: [] },
    confinement: {
      namespaces: isolation.namespaces,
      landlockAbi: isolation.landlock?.abi ?? 0,
      borrowsSockets: !machine.noBorrowing,
    },
    starter: {
      argv: [...isolation.wrapper, process.execPath, "--v8-pool-size=1", builtFile("launcher.js")],
      environment: [],
    },
    launch: {
      argv: options.command,
      environment: asAssignments(environment),
      openFileLimit: inheritedOpenFileLimit(),
      unprivileged: mode === "enforce",
      landlock: isolation.landlock,
    },
  };
  return { level: mode === "enforce" ? LANDLOCK.name : "none", gate, protectedFiles, degradations };
}
