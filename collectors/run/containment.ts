import { fileZones } from "@/lib/policy/file-zones";
import type { Degradation } from "../events/referee";
import type { GateSettings } from "../gate/settings";
import { chooseLevel } from "../isolation/choose";
import { exceptionGrants } from "../isolation/exception-grants";
import type { Isolation, Machine } from "../isolation/level";
import { UNCONFINED } from "../isolation/off";
import { planLimits, type LimitPlan } from "../limits/plan";
import { ProtectedFiles } from "../protection/protected-files";
import { blindSpots } from "../watch/blind-spots";
import { fileGaps, tracingGaps } from "./gaps";
import type { LoadedPolicy } from "./load-policy";
import type { RunOptions } from "./options";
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

async function forEnforcement(
  options: RunOptions,
  { policy, file }: LoadedPolicy,
  { context, hardLinks }: Surroundings,
  machine: Machine,
): Promise<Confined> {
  const named = fileZones(policy, context);
  const exceptions = exceptionGrants(named);
  const { name, reason, apply } = await chooseLevel(options.isolation, machine, [
    ...named.writable.map(({ path }) => path),
    ...exceptions.writable,
    ...exceptions.awaited.map(({ path }) => path),
  ]);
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
  const applied = apply({ machine, zones, exceptions, protectedPaths });
  if (applied.namespaces) context.stdio.push({ path: SANDBOX_TERMINAL, writable: true });
  const gaps = applied.confines
    ? [...tracingGaps(machine, true), ...fileGaps(zones, hardLinks, protectedFiles)]
    : [];
  return {
    level: name,
    reason,
    protectedFiles,
    isolation: { ...applied, degradations: [...applied.degradations, ...gaps] },
  };
}

export async function planContainment(
  runId: string,
  options: RunOptions,
  loaded: LoadedPolicy,
  surroundings: Surroundings,
  machine: Machine,
): Promise<Containment> {
  const { mode } = options;
  const confined =
    mode === "enforce"
      ? await forEnforcement(options, loaded, surroundings, machine)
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
