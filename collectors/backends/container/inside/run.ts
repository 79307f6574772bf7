import { basename, dirname } from "node:path";
import { setPausedWholly } from "@/collectors/backends/pausing";
import { builtFile } from "@/collectors/linux/built-files";
import { linkStatus } from "@/collectors/linux/origin";
import { ResourceMeter } from "@/collectors/linux/proc/resource-meter";
import { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { Job } from "@/collectors/sandbox/gate/job";
import { planBroker } from "@/collectors/sandbox/gate/paths/broker-plan";
import type { GateSettings } from "@/collectors/sandbox/gate/settings";
import type { GateThread } from "@/collectors/sandbox/gate/thread";
import { GuardedFolder } from "@/collectors/sandbox/home/guarded-folder";
import { PASSWD, passwdWithHome } from "@/collectors/sandbox/home/passwd";
import { tracingGaps } from "@/collectors/sandbox/isolation/gaps";
import { landlockPlan, oldLandlockGaps } from "@/collectors/sandbox/isolation/landlock";
import { probeKernel } from "@/collectors/sandbox/isolation/machine";
import type { LaunchPlan } from "@/collectors/sandbox/launcher/plan";
import { startMonitors } from "@/collectors/sandbox/limits/monitors";
import { ServicePorts } from "@/collectors/sandbox/network/service-ports";
import { exceptionGrants } from "@/collectors/sandbox/protection/exception-grants";
import { followPolicyPaths } from "@/collectors/sandbox/view/host-facts";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { fileZones } from "@/lib/policy/file-zones";
import type { ContainerJob, Order, Preparation, Report } from "../protocol";
import { JobStreams } from "./job-streams";
import { heldLimits, monitorsFor } from "./limits";
import { Relay, type OpenStream } from "./relay";

const OPEN_FILE_LIMIT = 1024;
const SAMPLE_MS = 1000;

interface Prepared {
  given: Preparation;
  settings: Omit<GateSettings, "backlog" | "starter" | "launch">;
  landlock: LaunchPlan["landlock"];
  relay: Relay;
}

/** Carries out the outside's orders for one job. */
export class InsideRun {
  private prepared: Prepared | undefined;
  private job: Job | undefined;
  private pids: number[] = [];

  constructor(
    private readonly gate: GateThread,
    private readonly send: (report: Report) => Promise<void>,
    private readonly open: OpenStream,
  ) {}

  async obey(order: Order): Promise<void> {
    if (order.type === "prepare") await this.prepare(order);
    else if (order.type === "start" && this.prepared)
      await this.start(order, order.isOneStream, this.prepared);
    else if (order.type === "stop") this.job?.stop();
    else if (order.type === "pause") await this.setPaused(order.isPaused);
    else if (order.type === "signal") this.job?.signal(order.signal);
    else if (order.type === "names") this.gate.learn(order.host, order.addresses);
    else if (order.type === "answer") this.prepared?.relay.answer(order.id, order.packet);
  }

  private async setPaused(isPaused: boolean): Promise<void> {
    if (this.job) await setPausedWholly(this.job, isPaused, () => this.pids);
    await this.send({ type: "pause obeyed" });
  }

  private async prepare(given: Preparation): Promise<void> {
    const { mode, policy, limits } = given;
    const machine = probeKernel(given.node);
    if (machine.noTracing) throw new Error(machine.noTracing);
    process.chdir(given.folder);

    // Links and inodes are those of the files in here. All else is a fact about the host.
    const context = { ...given.context, stdio: [] };
    const hardLinks = followPolicyPaths(policy, context);
    const oldInodes = given.oldPaths.flatMap((path) => linkStatus(path)?.ino ?? []);
    const zones = fileZones(policy, context);
    const request = { machine, zones, exceptions: exceptionGrants(zones) };
    const landlock =
      mode === "enforce" && !machine.noLandlock
        ? landlockPlan(request, given.widened, context.privateTemporary?.folders)
        : undefined;

    const { ports, listeners } = new ServicePorts();
    const relay = new Relay(listeners, this.send, this.open);
    const landlockAbi = landlock?.abi ?? 0;
    // This process shares the job's namespaces, so the gate guards it as it guards the host's processes.
    const confinement = {
      namespaces: false,
      landlockAbi,
      borrowsSockets: !machine.noBorrowing,
      ownMounts: true,
      ownNetwork: true,
      emulatedKernel: given.level === "gvisor",
    };
    const origin = { startedAtMs: Date.now(), oldInodes };
    const settings = {
      mode,
      policy,
      context,
      hardLinks,
      origin,
      confinement,
      broker: mode === "enforce" && given.level !== "gvisor" ? planBroker(zones) : undefined,
      services: ports,
      maxTasks: limits.maxTasks,
    };
    this.prepared = { given, settings, landlock, relay };
    await this.send({
      type: "ready",
      aliases: context.aliases,
      matches: context.matches,
      proxyPort: ports.proxy,
      held: heldLimits(),
      hasLandlock: !machine.noLandlock,
      degradations: [
        ...(landlock ? oldLandlockGaps(landlock.abi) : []),
        // gVisor's own degradation covers this.
        ...tracingGaps(machine, mode === "enforce" && given.level !== "gvisor"),
      ],
    });
  }

  private async start(
    asked: ContainerJob,
    isOneStream: boolean,
    { given, settings, landlock, relay }: Prepared,
  ): Promise<void> {
    const { argv, environment, standIns = {}, runtimeHooks } = asked;
    // An image has accounts of its own.
    const passwd = standIns[PASSWD];
    const home = environment.find((variable) => variable.startsWith("HOME="))?.slice("HOME=".length);
    if (passwd && home) new GuardedFolder(dirname(passwd)).write(basename(passwd), passwdWithHome(home));
    const streams = new JobStreams(this.open, isOneStream);
    const starter = {
      wrapper: [],
      argv: [...given.node, "--v8-pool-size=1", builtFile("launcher.js")],
      environment: [`OPENSSL_CONF=${process.env.OPENSSL_CONF}`],
      stdio: streams.stdio,
    };
    const launch = { argv, environment, openFileLimit: OPEN_FILE_LIMIT, unprivileged: true, landlock };
    const job = this.gate.start(
      { ...settings, starter, launch, standIns, runtimeHooks },
      {
        events: (events) => this.send({ type: "events", events }),
        processes: (live) => (this.pids = live),
        suspended: () => undefined,
      },
      (claim) => relay.claims.add(claim),
    );
    this.job = job;

    const evaluator = new Evaluator(settings.policy, settings.context);
    const recorder = new EventRecorder(
      evaluator,
      settings.mode,
      (event) => void this.send({ type: "events", events: [event] }),
    );
    const monitors = startMonitors(
      monitorsFor(given.limits, { recorder, pids: () => this.pids, stop: job.stop }),
    );
    const meter = new ResourceMeter();
    const sampler = setInterval(() => meter.sample(this.pids), SAMPLE_MS);
    const end = await job.ended;
    clearInterval(sampler);
    monitors.finish();
    const resources = meter.finish(end.usage);
    await this.send({ type: "exited", end: { ...end, resources } });
    await streams.finish();
    await this.send({ type: "ended", end: { ...end, resources } });
  }
}
