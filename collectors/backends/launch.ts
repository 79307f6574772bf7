// What the backends that start a job share: its home, variables, proxy, runtime hooks, limits and pauses.
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import type { RunContext } from "@/lib/policy/context";
import { needsInterception } from "@/lib/policy/host-rules";
import type { Approvals } from "../delivery/approvals";
import { ResourceMeter } from "../linux/proc/resource-meter";
import type { RunPlan } from "../plan/run-plan";
import type { Degradation, EventRecorder } from "../recorder/event-recorder";
import type { Job, JobListener } from "../sandbox/gate/job";
import type { JobEnd } from "../sandbox/gate/settings";
import { usualEnvironment } from "../sandbox/home/job-environment";
import { prepareHome } from "../sandbox/home/prepare-home";
import { savedFiles } from "../sandbox/home/saved-files";
import { unhookedGaps } from "../sandbox/hooks/gaps";
import type { HookSetup } from "../sandbox/hooks/protocol";
import type { RuntimeHooks } from "../sandbox/hooks/runtime-hooks";
import type { LimitPlan } from "../sandbox/limits/plan";
import type { PreparedInterception } from "../sandbox/network/interception/prepare";
import type { NetworkHooks, NetworkService } from "../sandbox/network/service";
import type { ProtectedFiles } from "../sandbox/protection/protected-files";
import {
  inheritedEnvironment,
  passedEnvironment,
  withheldNames,
  type Environment,
} from "../sandbox/view/environment";
import { recordUnseenFile } from "../sandbox/view/unseen-files";
import type { PreparedJob, Recording } from "./backend";
import type { JobFolders } from "./job-folders";
import { JobRegistration } from "./job-registration";
import { servePauses } from "./pausing";
import { checkProtectedFiles } from "./protection";

const SAMPLE_MS = 1000;
const FIRST_SAMPLE_MS = 100;

/** What a job is started with. */
export interface Launch {
  environment: Environment;
  /** Undefined for the collector's own streams. */
  stdio: number[] | undefined;
  /** For each of the host's files, the copy that the job opens in its place. */
  standIns: Record<string, string> | undefined;
  runtimeHooks: HookSetup | undefined;
  /** What the proxy and the resolver work with. The gate asks through it too. */
  hooks: Omit<NetworkHooks, "onNames">;
  recorder: EventRecorder;
  listener: JobListener;
}

/** How a backend holds one job, and what that leaves open. */
export interface Containment extends Pick<PreparedJob, "level" | "reason" | "image" | "degradations"> {
  limits: LimitPlan;
  /** Undefined in a dry run, which protects nothing. */
  protectedFiles?: ProtectedFiles;
  /** The job's proxy and resolver. */
  network?: NetworkService;
  isTraced: boolean;
  /** What was not mounted for the job is missing there, where on the host it would be denied. */
  hasOwnMounts?: boolean;
  /** Adapts the variables that the job would usually get. */
  environmentFrom(usual: Environment): Environment;
  start(launch: Launch): Job | Promise<Job>;
}

async function openRuntimeHooks(
  { options, policy: { policy }, defer }: RunPlan,
  context: RunContext,
): Promise<{ hooks?: RuntimeHooks; gaps: Degradation[] }> {
  if (!options.runtimeHooks) return { gaps: unhookedGaps(policy) };
  const { RuntimeHooks } = await import("../sandbox/hooks/runtime-hooks");
  const opened = RuntimeHooks.open(policy, context, options.mode, defer);
  return "setup" in opened ? { hooks: opened, gaps: [] } : { gaps: [opened] };
}

async function openInterception(
  { runId, options, policy: { policy }, notice }: RunPlan,
  job: { environment: Environment; privateFolder: string | undefined; hasProxy: boolean },
): Promise<PreparedInterception> {
  if (!needsInterception(policy)) return { gaps: [] };
  const { prepareInterception } = await import("../sandbox/network/interception/prepare");
  options.command = [...options.command];
  return prepareInterception({
    ...job,
    runId,
    policy,
    notice,
    command: options.command,
    given: options.environment,
  });
}

/** A dry run denies nothing, so it asks nobody. */
async function openApprovals(
  { link, policy, notice }: RunPlan,
  recording: Recording,
): Promise<Approvals | undefined> {
  if (policy.policy.approvals.ask.length === 0 || !recording.recorder.enforcing) return undefined;
  if (link) return new (await import("../delivery/approvals")).Approvals(link.config, recording, notice);
  notice("This run has no console, so what its policy would ask about is denied.");
  return undefined;
}

/** Starts the job, and measures and limits it until it ends. */
async function startAndMonitor(
  containment: Containment,
  launch: Omit<Launch, "recorder" | "listener">,
  { log, recorder }: Recording,
  suspended: () => void,
): Promise<{ job: Job; pids(): number[] }> {
  const meter = new ResourceMeter();
  const timers: NodeJS.Timeout[] = [];
  let live: number[] = [];
  const pids = (): number[] => live;
  const listener: JobListener = {
    events(events) {
      log.record(events);
      // A gate on the host does this itself, while the call is still stopped.
      if (containment.hasOwnMounts) for (const event of events) recordUnseenFile(event, recorder, true);
    },
    processes(now) {
      if (live.length === 0) timers.push(setTimeout(() => meter.sample(live), FIRST_SAMPLE_MS));
      live = now;
    },
    suspended,
  };
  const job = await containment.start({ ...launch, recorder, listener });
  const [stop, signal, setPaused] = [job.stop.bind(job), job.signal.bind(job), job.setPaused.bind(job)];
  // The gate stops the job for what it sees itself. This is for the proxy and the resolver.
  log.addSink(() => recorder.cause && stop());
  const limits = containment.limits.monitor({ recorder, pids, stop });
  timers.push(setInterval(() => meter.sample(live), SAMPLE_MS));
  const ended = job.ended
    .catch((error: unknown): JobEnd => {
      return { failure: { message: `The gate failed: ${messageOf(error)}`, status: EXIT.collectorFailed } };
    })
    .then((end) => {
      timers.forEach(clearTimeout);
      limits.finish(end.ending);
      return { ...end, resources: end.resources ?? meter.finish(end.usage) };
    });
  return { job: { ended, stop, signal, setPaused }, pids };
}

export async function prepareLaunch(
  plan: RunPlan,
  folders: JobFolders,
  containment: Containment,
): Promise<PreparedJob> {
  const { runId, options, notice } = plan;
  const { policy } = plan.policy;
  const { context, privateFolder, jobHome } = folders;
  const { level, reason, image, network } = containment;
  plan.defer(() => network?.close());

  const home = privateFolder && prepareHome({ policy, folder: privateFolder, kept: jobHome }, folders, plan);
  const environment = {
    // The job's own HOME, TMPDIR and proxy override what a pattern passes, and only `--env` overrides them.
    ...passedEnvironment(policy.environment.pass),
    ...containment.environmentFrom(
      home ? usualEnvironment(context, home.environment) : inheritedEnvironment(),
    ),
    ...options.environment,
  };
  const interception = await openInterception(plan, {
    environment,
    privateFolder: privateFolder?.path,
    hasProxy: network !== undefined,
  });
  if (home) context.withheldVariables = withheldNames(environment);
  const { hooks, gaps } = await openRuntimeHooks(plan, context);
  hooks?.addTo(environment);
  const registration = new JobRegistration({
    run_id: runId,
    analysis_id: plan.analysisId,
    folder: plan.scratch ?? process.cwd(),
    paused: false,
    traced: containment.isTraced,
  });
  plan.defer(() => registration.close());

  let startedAtMs = Infinity;
  let approvals: Approvals | undefined;
  let takeLastReports: (() => void) | undefined;
  const prepared: PreparedJob = {
    level,
    reason,
    image,
    context,
    degradations: [...containment.degradations, ...gaps, ...interception.gaps],
    register: () => registration.open(),
    async start(recording, onSuspended) {
      const { log, recorder } = recording;
      startedAtMs = Date.now();
      takeLastReports = hooks?.listen(recorder, (event) => log.record([event]));
      approvals = await openApprovals(plan, recording);
      const launch = {
        hooks: { recorder, ask: approvals?.ask, interception: interception.start?.(recorder) },
        environment,
        stdio: prepared.stdio,
        standIns: home?.standIns,
        runtimeHooks: hooks?.setup,
      };
      const { job, pids } = await startAndMonitor(containment, launch, recording, onSuspended);
      servePauses(registration, job, { pids, recorder, notice });
      return job;
    },
    async drain({ log }, wasCutShort) {
      takeLastReports?.();
      await approvals?.close();
      if (!log.violation && !wasCutShort) await network?.drain();
      network?.close();
    },
    finish(recording, end) {
      checkProtectedFiles(plan, containment.protectedFiles, recording, end);
      // A long-lived container's /tmp is still in use.
      const root = options.keepContainer ? undefined : privateFolder?.root;
      return {
        savedFiles: jobHome ? savedFiles({ home: jobHome, root, context }, runId, startedAtMs, notice) : [],
      };
    },
  };
  return prepared;
}
