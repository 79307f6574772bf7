import type { BrokerPlan } from "@/collectors/sandbox/gate/paths/broker";
import { planBroker } from "@/collectors/sandbox/gate/paths/broker-plan";
import { chooseLevel } from "@/collectors/sandbox/isolation/choose";
import { missingFolderGaps, tracingGaps } from "@/collectors/sandbox/isolation/gaps";
import type { Isolation, Machine } from "@/collectors/sandbox/isolation/level";
import { type LevelName } from "@/lib/events/isolation-levels";
import { UNCONFINED } from "@/collectors/sandbox/isolation/off";
import { planLimits } from "@/collectors/sandbox/limits/plan";
import { ProtectedFiles } from "@/collectors/sandbox/protection/protected-files";
import { fileZones } from "@/lib/policy/file-zones";
import { ownPatterns } from "@/lib/policy/protections";
import { blindSpots } from "../sampled/blind-spots";

import type { RunPlan } from "@/collectors/plan/run-plan";
import type { GateThread } from "@/collectors/sandbox/gate/thread";
import { startTrialEarly } from "@/collectors/sandbox/isolation/bwrap";
import { probeMachine } from "@/collectors/sandbox/isolation/probe";
import { NetworkService } from "@/collectors/sandbox/network/service";
import { findScratch } from "@/collectors/sandbox/view/host-facts";
import type { Backend, PreparedJob } from "../backend";
import { prepareFolders, scratchToConfineTo, type JobFolders } from "../job-folders";
import { prepareLaunch } from "../launch";
import { surveyProtection, writableIn } from "../protection";
import { startTraced, startUntraced } from "./start-job";

/** Where a job with its own `/dev` finds its terminal. */
const SANDBOX_TERMINAL = "/dev/console";

type Choice = LevelName | "auto";

interface Confined {
  level: string;
  reason: string;
  isolation: Isolation;
  protectedFiles?: ProtectedFiles;
  broker?: BrokerPlan;
}

function forDryRun(choice: Choice, { notice }: RunPlan, machine: Machine): Confined {
  if (choice === "off") return { level: "off", reason: "Isolation is off, as asked.", isolation: UNCONFINED };
  if (choice !== "auto") notice(`A dry run confines nothing, so --isolation ${choice} is not applied.`);
  const isolation = {
    ...UNCONFINED,
    confines: !machine.noTracing,
    degradations: tracingGaps(machine, false),
  };
  return { level: machine.noTracing ? "off" : "none", reason: "A dry run confines nothing.", isolation };
}

async function forEnforcement(
  choice: Choice,
  plan: RunPlan,
  folders: JobFolders,
  machine: Machine,
): Promise<Confined> {
  const { context } = folders;
  const broker =
    choice !== "off" && !machine.noTracing ? planBroker(fileZones(plan.policy.policy, context)) : undefined;
  const opensFiles = broker !== undefined && !machine.noBorrowing;
  const { request, protectedFiles, gaps } = surveyProtection(
    plan,
    folders,
    machine,
    opensFiles ? broker.places : undefined,
  );
  const { name, reason, apply } = await chooseLevel(choice, machine, writableIn(request));
  const applied = apply(request);
  if (applied.namespaces) context.stdio.push({ path: SANDBOX_TERMINAL, writable: true });
  context.privateTemporary = applied.privateTemporary;
  const degradations = [
    ...applied.degradations,
    ...(applied.confines ? [...tracingGaps(machine, true), ...gaps] : []),
    ...(applied.confines && !opensFiles ? missingFolderGaps(request.zones) : []),
  ];
  const { fs_writes, approvals } = plan.policy.policy;
  // A file that a reviewer allows is handed over from the host's mounts.
  const hasExactMounts =
    applied.hasExactMounts &&
    ownPatterns(fs_writes.protected_paths).length === 0 &&
    !approvals.ask.some((kind) => kind === "read" || kind === "write");
  return {
    level: name,
    reason,
    protectedFiles,
    broker,
    isolation: { ...applied, hasExactMounts, degradations },
  };
}

async function prepare(choice: Choice, plan: RunPlan, thread: GateThread): Promise<PreparedJob> {
  const { options } = plan;
  const { policy } = plan.policy;
  const isConfined = options.mode === "enforce";
  const machine = await probeMachine();
  if (isConfined && (choice === "auto" || choice === "bwrap")) await startTrialEarly(machine);
  const folders = prepareFolders(plan, { isConfined });
  const { level, reason, isolation, protectedFiles, broker } = isConfined
    ? await forEnforcement(choice, plan, folders, machine)
    : forDryRun(choice, plan, machine);
  const isTraced = isolation.confines && !machine.noTracing;
  const limits = planLimits(options.limits, plan.runId, isTraced);
  const gate = {
    mode: options.mode,
    policy,
    context: folders.context,
    hardLinks: folders.hardLinks,
    temporaryRoot: isolation.privateTemporary && folders.privateFolder?.root,
    broker,
    origin: {
      startedAtMs: Date.now(),
      oldInodes: [],
      ...protectedFiles?.origin,
      placesFolder: folders.places.folder,
    },
    maxTasks: limits.gateMaxTasks,
    confinement: {
      namespaces: isolation.namespaces,
      landlockAbi: isolation.landlock?.abi ?? 0,
      borrowsSockets: !machine.noBorrowing,
    },
  };
  // The proxy accepts only connections that the gate vouches for, so an untraced job gets no proxy.
  const network = isConfined && isTraced ? new NetworkService() : undefined;
  const job = { options, isolation, limits, thread, network };
  return prepareLaunch(plan, folders, {
    level,
    reason,
    limits,
    protectedFiles,
    network,
    isTraced,
    degradations: [
      ...isolation.degradations,
      ...(level === "off" ? blindSpots(policy) : []),
      ...limits.degradations,
    ],
    environmentFrom: (usual) => ({ ...usual, ...network?.environment }),
    start(launch) {
      // Deferred last, so that a job which still runs dies before its folders are removed.
      plan.defer(() => thread.close());
      return isTraced ? startTraced(job, launch, gate) : startUntraced(job, launch);
    },
  });
}

/** Runs a job on this machine's own kernel and files, at one of the isolation levels. */
export function hostBackend(choice: Choice, thread: GateThread): Backend {
  return {
    folder: process.cwd(),
    findScratch: (options) =>
      options.mode === "enforce" ? scratchToConfineTo(options) : findScratch(options.scratch),
    prepare: (plan) => prepare(choice, plan, thread),
  };
}
