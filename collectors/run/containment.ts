import { fileZones } from "@/lib/policy/file-zones";
import type { Enclosure } from "../enclosure/enclosure";
import type { Degradation } from "../events/referee";
import type { GateSettings } from "../gate/settings";
import { chooseLevel } from "../isolation/choose";
import { exceptionGrants } from "../isolation/exception-grants";
import type { Isolation, IsolationRequest, Machine } from "../isolation/level";
import { isEnclosed, type LevelName } from "../isolation/names";
import { UNCONFINED } from "../isolation/off";
import { planLimits, type LimitPlan } from "../limits/plan";
import { ProtectedFiles } from "../protection/protected-files";
import { blindSpots } from "../watch/blind-spots";
import { fileGaps, tracingGaps } from "./gaps";
import type { LoadedPolicy } from "./load-policy";
import type { RunOptions } from "./options";
import type { PreparationHooks } from "./prepare";
import type { Surroundings } from "./run-context";

/** Where bubblewrap puts the job's terminal. */
const SANDBOX_TERMINAL = "/dev/console";

interface Confined {
  level: string;
  /** A sentence on why it is that level. */
  reason: string;
  isolation: Isolation;
  /** Undefined in a dry run, which protects nothing. */
  protectedFiles?: ProtectedFiles;
}

/** How one job will be held, and what that leaves open. */
export interface Containment extends Confined {
  limits: LimitPlan;
  /** Undefined where the job is not traced. */
  gate: Omit<GateSettings, "backlog" | "starter" | "launch" | "services"> | undefined;
  degradations: Degradation[];
  /** Set where the gate runs inside a container or gVisor, and not here. */
  enclosure?: Enclosure;
}

function forDryRun({ isolation: choice }: RunOptions, machine: Machine): Confined {
  if (choice === "off") return { level: "off", reason: "Isolation is off, as asked.", isolation: UNCONFINED };
  const isolation = {
    ...UNCONFINED,
    confines: !machine.noTracing,
    degradations: tracingGaps(machine, false),
  };
  return { level: machine.noTracing ? "off" : "none", reason: "A dry run confines nothing.", isolation };
}

/** What a level has to keep apart. It also notes in `context` what protected links lead to. */
export function surveyProtection(
  { policy, file }: LoadedPolicy,
  { context, hardLinks }: Surroundings,
  machine: Machine,
): { request: IsolationRequest; protectedFiles: ProtectedFiles; gaps: Degradation[] } {
  const named = fileZones(policy, context);
  const exceptions = exceptionGrants(named);
  const protectedFiles = new ProtectedFiles(named, policy.fs_writes.protected_paths, file ? [file] : []);

  context.protectedTargets = protectedFiles.linkTargets;
  const zones = fileZones(policy, context);
  const awaitedIn = new Set(exceptions.awaited.map(({ folder }) => folder));
  const protectedPaths = [
    ...new Set([
      ...protectedFiles.found.paths,
      ...[...awaitedIn].flatMap((folder) => protectedFiles.foundNear(folder)),
    ]),
  ];
  const gaps = fileGaps(zones, hardLinks, protectedFiles);
  return { request: { machine, zones, exceptions, protectedPaths }, protectedFiles, gaps };
}

/** Where a job may have left a program of its own. */
export function writableIn({ zones, exceptions }: IsolationRequest): string[] {
  return [...zones.writable, ...exceptions.awaited].map(({ path }) => path).concat(exceptions.writable);
}

async function forEnforcement(
  choice: LevelName | "auto",
  loaded: LoadedPolicy,
  surroundings: Surroundings,
  machine: Machine,
): Promise<Confined> {
  const { request, protectedFiles, gaps } = surveyProtection(loaded, surroundings, machine);
  const { name, reason, apply } = await chooseLevel(choice, machine, writableIn(request));
  const applied = apply(request);
  if (applied.namespaces) surroundings.context.stdio.push({ path: SANDBOX_TERMINAL, writable: true });
  const degradations = [
    ...applied.degradations,
    ...(applied.confines ? [...tracingGaps(machine, true), ...gaps] : []),
  ];
  return { level: name, reason, protectedFiles, isolation: { ...applied, degradations } };
}

export async function planContainment(
  runId: string,
  options: RunOptions,
  loaded: LoadedPolicy,
  surroundings: Surroundings,
  machine: Machine,
  hooks: PreparationHooks,
): Promise<Containment> {
  const { mode, isolation: choice } = options;
  if (isEnclosed(choice)) {
    const { planEnclosure } = await import("../enclosure/plan");
    return planEnclosure({ runId, level: choice, options, loaded, surroundings, machine, hooks });
  }
  const confined =
    mode === "enforce"
      ? await forEnforcement(choice, loaded, surroundings, machine)
      : forDryRun(options, machine);
  const { isolation, protectedFiles } = confined;
  const hasGate = isolation.confines && !machine.noTracing;
  const limits = planLimits(options.limits, runId, hasGate);
  const gate: Containment["gate"] = {
    ...surroundings,
    mode,
    policy: loaded.policy,
    origin: protectedFiles?.origin ?? { startedAtMs: Date.now(), oldInodes: [] },
    maxTasks: limits.gateMaxTasks,
    confinement: {
      namespaces: isolation.namespaces,
      landlockAbi: isolation.landlock?.abi ?? 0,
      borrowsSockets: !machine.noBorrowing,
    },
  };
  const unseen = confined.level === "off" ? blindSpots(loaded.policy) : [];
  const degradations = [...isolation.degradations, ...unseen, ...limits.degradations];
  return { ...confined, limits, gate: hasGate ? gate : undefined, degradations };
}
