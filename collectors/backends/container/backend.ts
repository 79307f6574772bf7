import { dirname } from "node:path";
import { collectorCode } from "@/collectors/linux/built-files";
import type { RunPlan } from "@/collectors/plan/run-plan";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { missingFolderGaps } from "@/collectors/sandbox/isolation/gaps";
import { blockedInWritableGaps } from "@/collectors/sandbox/isolation/landlock";
import { planMounts } from "@/collectors/sandbox/isolation/mounts";
import type { ContainerLevel } from "@/lib/events/isolation-levels";
import { probeMachine } from "@/collectors/sandbox/isolation/probe";
import type { Limits } from "@/collectors/sandbox/limits/flags";
import { describeGaps, planLimits } from "@/collectors/sandbox/limits/plan";
import { NetworkService } from "@/collectors/sandbox/network/service";
import { asAssignments } from "@/collectors/sandbox/view/environment";
import { UserError } from "@/lib/node/system/errors";
import type { Backend, PreparedJob } from "../backend";
import { prepareFolders, scratchToConfineTo } from "../job-folders";
import { prepareLaunch } from "../launch";
import { surveyProtection, writableIn } from "../protection";
import { Container, type ContainerCommand } from "./container";
import { Engine } from "./engine";
import { ensureImage } from "./images";
import { KeptContainer } from "./kept-container";
import { mountsInImage, mountsOverHost, withMasks, type Mount } from "./mounts";
import { keptPrivateFolder, runFolder } from "./project";
import { findRunsc, runscCommand } from "./runsc";
import { portableRuntime } from "./runtime";

/** What the gate, and gVisor itself, need beside the job. */
const ROOM = {
  container: { bytes: 160 * 2 ** 20, tasks: 64 },
  gvisor: { bytes: 384 * 2 ** 20, tasks: undefined },
};

const NO_LANDLOCK: Degradation = {
  id: "no_landlock",
  message:
    "There is no Landlock in there, so a job that races the gate could read what is mounted but not allowed, or disturb the gate.",
};
const UNJUDGED_LISTENERS: Degradation = {
  id: "gvisor_sockets",
  message:
    "gVisor does not lend the gate a socket, so a listener is recorded with the port that it asked for, which may be 0.",
};

function withRoom({ memoryBytes, cpuPercent, maxTasks }: Limits, level: ContainerLevel): Limits {
  const { bytes, tasks } = ROOM[level];
  // gVisor's own threads on the host do not follow the job's, so there the gate alone counts tasks.
  return {
    memoryBytes: memoryBytes && memoryBytes + bytes,
    cpuPercent,
    maxTasks: maxTasks && tasks && maxTasks + tasks,
  };
}

async function engineCommand(
  level: ContainerLevel,
  { runId, options, notice, defer, signal }: RunPlan,
  jobMounts: Mount[],
  writable: string[],
  folder: string,
): Promise<ContainerCommand> {
  const engine = Engine.find(writable);
  const runsc = level === "gvisor" ? findRunsc(writable) : undefined;
  const { node, script, mounts: ownMounts } = portableRuntime();
  const kept = options.keepContainer ? new KeptContainer(engine, notice, signal) : undefined;
  const image = await (kept ? kept.image(options) : ensureImage(engine, options, notice, signal));
  const plan = {
    image,
    mounts: [...jobMounts, ...ownMounts],
    limits: withRoom(options.limits, level),
    runsc,
  };
  if (kept) {
    const { name, release } = await kept.enter(plan, [...node, script, "idle"]);
    defer(release);
    return {
      argv: [engine.program, "exec", "--interactive", name, ...node, script],
      node,
      image,
      destroy: () => engine.remove(name),
    };
  }
  const name = `sandbox-audit-${runId}`;
  const mounts = withMasks(plan.mounts, folder);
  const args = await engine.runArguments(name, { ...plan, mounts }, ["--interactive"], [...node, script]);
  return { argv: [engine.program, ...args], node, image, destroy: () => engine.remove(name) };
}

/** Starts the container or sandbox, and the gate in it. Whatever is missing refuses the run: nothing weaker stands in. */
async function prepare(level: ContainerLevel, plan: RunPlan): Promise<PreparedJob> {
  const { runId, options, defer } = plan;
  const machine = await probeMachine();
  if (machine.noKernelAccess)
    throw new UserError(`Isolation ${level} cannot be had: ${machine.noKernelAccess}.`);
  const hasImage = options.image !== undefined || options.dockerfile !== undefined;
  const kept = options.keepContainer ? keptPrivateFolder() : undefined;
  const folders = prepareFolders(plan, { isConfined: true, hasImage, kept });
  // First, since only what exists can be masked.
  const folder = runFolder(defer);
  const { context } = folders;
  // The job's streams are pipes in there, and the host's files behind the collector's are none of its business.
  context.stdio = [];
  const { request, protectedFiles, gaps } = surveyProtection(plan, folders, {
    ...machine,
    noTracing: undefined,
  });
  // In a container the gate judges these by their content, and a mount would keep it from replacing them.
  if (level === "container")
    request.protectedPaths = request.protectedPaths.filter((path) => path.endsWith("/hooks"));
  const needed = hasImage ? [] : collectorCode();
  const mountPlan = planMounts({ ...request, machine: { ...request.machine, noLandlock: "not known yet" } }, [
    ...needed,
    process.cwd(),
  ]);
  const { mounts, privateTemporary } = hasImage
    ? mountsInImage(mountPlan, request)
    : mountsOverHost(mountPlan, request, needed);
  context.privateTemporary = privateTemporary;

  // An engine makes the cgroup itself. Without one, systemd does.
  const limits = planLimits(hasImage ? {} : withRoom(options.limits, level), runId, true);
  let command: ContainerCommand;
  if (hasImage) command = await engineCommand(level, plan, mounts, writableIn(request), folder);
  else {
    const direct = runscCommand(findRunsc(writableIn(request)), withMasks(mounts, folder), folder);
    const environment = Object.fromEntries(limits.environment.map((each) => each.split(/=(.*)/s)));
    command = { ...direct, argv: [...limits.wrapper, ...direct.argv], environment };
  }

  const { repositories } = protectedFiles.found;
  const container = new Container(command, {
    ...{ level, mode: options.mode, policy: plan.policy.policy, context, limits: options.limits },
    folder: process.cwd(),
    oldPaths: [...repositories, ...repositories.map(dirname), ...mountPlan.writable],
    widened: mountPlan.widened,
  });
  defer(() => container.close());
  const ready = await container.prepare();
  context.aliases = ready.aliases;
  context.matches = ready.matches;

  const whyNot =
    level === "gvisor"
      ? "the cgroup cannot be read from inside gVisor"
      : "the container's cgroup does not have it";
  const unheld = describeGaps(
    hasImage ? options.limits : { maxTasks: options.limits.maxTasks },
    { held: ready.held, whyNot },
    true,
  );
  const degradations = [
    ...(ready.hasLandlock ? [] : [NO_LANDLOCK]),
    ...ready.degradations,
    ...(level === "gvisor" ? [UNJUDGED_LISTENERS] : []),
    ...blockedInWritableGaps(request, mountPlan.isMasked),
    ...[
      ...mountPlan.degradations,
      ...gaps,
      ...missingFolderGaps(request.zones),
      ...limits.degradations,
      ...unheld,
    ],
  ];
  const { image } = container;
  const reason = `Isolation is ${level}, as asked, ${image ? `in the image ${image.name} (${image.digest})` : "over the host's files"}.`;
  const network = new NetworkService();
  return prepareLaunch(plan, folders, {
    level,
    reason,
    image,
    limits,
    network,
    degradations,
    protectedFiles: options.mode === "enforce" ? protectedFiles : undefined,
    isTraced: true,
    hasOwnMounts: true,
    environmentFrom: (usual) => container.environmentFrom(usual),
    start({ environment, stdio = [0, 1, 2], standIns, runtimeHooks, hooks, listener }) {
      network.serve({ ...hooks, onNames: (host, addresses) => container.learn(host, addresses) });
      const job = { argv: options.command, environment: asAssignments(environment), standIns, runtimeHooks };
      return container.start(job, stdio, network, listener);
    },
  });
}

/** Runs a job, and its gate, in a container or gVisor. Even a dry run is confined, since it needs its image. */
export function containerBackend(level: ContainerLevel): Backend {
  return { folder: process.cwd(), findScratch: scratchToConfineTo, prepare: (plan) => prepare(level, plan) };
}
