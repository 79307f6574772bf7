import type { PrivateFolder } from "@/collectors/delivery/private-folder";
import type { LoadedPolicy } from "@/collectors/plan/load-policy";
import type { RunOptions } from "@/collectors/plan/options";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import type { BrokerPlan } from "@/collectors/sandbox/gate/paths/broker";
import { planBroker } from "@/collectors/sandbox/gate/paths/broker-plan";
import type { GateSettings } from "@/collectors/sandbox/gate/settings";
import { chooseLevel } from "@/collectors/sandbox/isolation/choose";
import { fileGaps, missingFolderGaps, tracingGaps } from "@/collectors/sandbox/isolation/gaps";
import type { Isolation, IsolationRequest, Machine } from "@/collectors/sandbox/isolation/level";
import { isContainerLevel, type LevelName } from "@/collectors/sandbox/isolation/names";
import { UNCONFINED } from "@/collectors/sandbox/isolation/off";
import { planLimits, type LimitPlan } from "@/collectors/sandbox/limits/plan";
import type { PreparationHooks } from "@/collectors/sandbox/preparation";
import { exceptionGrants, pathsOf } from "@/collectors/sandbox/protection/exception-grants";
import { ProtectedFiles } from "@/collectors/sandbox/protection/protected-files";
import type { HostFacts } from "@/collectors/sandbox/view/host-facts";
import { realPathsOf } from "@/lib/policy/context";
import { fileZones } from "@/lib/policy/file-zones";
import type { Container } from "../container/container";
import { blindSpots } from "../sampled/blind-spots";

/** Where bubblewrap puts the job's terminal. */
const SANDBOX_TERMINAL = "/dev/console";

/** Where the gate makes every write, protected paths are searched only for where their links lead. */
const FOLDERS_SEARCHED_FOR_LINKS = 50;

interface Confined {
  level: string;
  /** A sentence on why it is that level. */
  reason: string;
  isolation: Isolation;
  /** Undefined in a dry run, which protects nothing. */
  protectedFiles?: ProtectedFiles;
  broker?: BrokerPlan;
}

/** What a run has settled by the time that its job's containment is planned. */
export interface ContainmentRequest {
  runId: string;
  options: RunOptions;
  loaded: LoadedPolicy;
  hostFacts: HostFacts;
  machine: Machine;
  /** Undefined in a dry run outside a container. */
  folder: PrivateFolder | undefined;
  hooks: PreparationHooks;
}

/** How one job will be held, and what that leaves open. */
export interface Containment extends Confined {
  limits: LimitPlan;
  /** Undefined where the job is not traced. */
  gate: Omit<GateSettings, "backlog" | "starter" | "launch" | "services"> | undefined;
  degradations: Degradation[];
  /** Set where the gate runs inside a container or gVisor, and not here. */
  container?: Container;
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

/**
 * What a level has to keep apart. It also notes in `context` what protected links lead to.
 * `brokered` is given where the gate opens files for the job: the folders in which the kernel need grant nothing.
 */
export function surveyProtection(
  { loaded: { policy, file }, hostFacts: { context, hardLinks }, machine, folder }: ContainmentRequest,
  brokered?: string[],
): { request: IsolationRequest; protectedFiles: ProtectedFiles; gaps: Degradation[] } {
  // Only the gate can tell git from other programs, and only where it opens files can it let git past the kernel.
  if (context.repository && !brokered) context.repository.isWritable = false;
  const named = fileZones(policy, context);
  const exceptions = { ...exceptionGrants(named), ...(brokered && { awaited: [] }) };
  const protectedFiles = new ProtectedFiles(
    named,
    policy.fs_writes.protected_paths,
    file ? [file] : [],
    brokered && FOLDERS_SEARCHED_FOR_LINKS,
  );

  context.protectedTargets = protectedFiles.linkTargets;
  const zones = fileZones(policy, context);
  const awaitedIn = new Set(exceptions.awaited.map(({ folder }) => folder));
  const protectedPaths = [
    ...new Set([
      ...(brokered ? [] : [...protectedFiles.found.paths, ...protectedFiles.linkTargets]),
      ...[...awaitedIn].flatMap((folder) => protectedFiles.foundNear(folder)),
    ]),
  ];
  const sockets = [
    ...policy.network.allowed_unix_sockets,
    ...policy.exceptions.flatMap(({ kind, target }) => (kind === "unix_socket" ? target : [])),
  ].flatMap((socket) => (socket.startsWith("@") ? [] : realPathsOf(socket, context)));
  const places = {
    brokered: brokered ?? [],
    named: [context.home, process.cwd(), ...sockets],
    root: folder?.root ?? "",
  };
  const gaps = fileGaps(hardLinks, brokered !== undefined || protectedFiles.found.complete);
  return { request: { machine, zones, exceptions, protectedPaths, ...places }, protectedFiles, gaps };
}

/** Where a job may have left a program of its own. */
export function writableIn({ zones, exceptions }: IsolationRequest): string[] {
  return [...pathsOf(zones.writable), ...exceptions.awaited.map(({ path }) => path), ...exceptions.writable];
}

async function forEnforcement(choice: LevelName | "auto", given: ContainmentRequest): Promise<Confined> {
  const { loaded, hostFacts, machine } = given;
  const { context } = hostFacts;
  const broker =
    choice !== "off" && !machine.noTracing ? planBroker(fileZones(loaded.policy, context)) : undefined;
  const opensFiles = broker !== undefined && !machine.noBorrowing;
  const { request, protectedFiles, gaps } = surveyProtection(given, opensFiles ? broker.places : undefined);
  const { name, reason, apply } = await chooseLevel(choice, machine, writableIn(request));
  const applied = apply(request);
  if (applied.namespaces) context.stdio.push({ path: SANDBOX_TERMINAL, writable: true });
  context.privateTemporary = applied.privateTemporary;
  const degradations = [
    ...applied.degradations,
    ...(applied.confines ? [...tracingGaps(machine, true), ...gaps] : []),
    ...(applied.confines && !opensFiles ? missingFolderGaps(request.zones) : []),
  ];
  return { level: name, reason, protectedFiles, broker, isolation: { ...applied, degradations } };
}

export async function planContainment(given: ContainmentRequest): Promise<Containment> {
  const { runId, options, loaded, hostFacts, machine, folder } = given;
  const { mode, isolation: choice } = options;
  if (isContainerLevel(choice))
    return (await import("../container/plan")).planContainer({ ...given, level: choice });
  const confined = mode === "enforce" ? await forEnforcement(choice, given) : forDryRun(options, machine);
  const { isolation, protectedFiles } = confined;
  const hasGate = isolation.confines && !machine.noTracing;
  const limits = planLimits(options.limits, runId, hasGate);
  const gate: Containment["gate"] = {
    context: hostFacts.context,
    hardLinks: hostFacts.hardLinks,
    temporaryRoot: isolation.privateTemporary && folder?.root,
    broker: confined.broker,
    mode,
    policy: loaded.policy,
    origin: {
      startedAtMs: Date.now(),
      oldInodes: [],
      ...protectedFiles?.origin,
      placesFolder: hostFacts.places.folder,
    },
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
