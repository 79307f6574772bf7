// A job is started in the order systemd-run, bubblewrap, Landlock, seccomp, exec, with as many of them as apply.
import { builtFile } from "@/collectors/linux/built-files";
import { readProcText } from "@/collectors/linux/proc/read";
import type { RunOptions } from "@/collectors/plan/options";
import type { Job } from "@/collectors/sandbox/gate/job";
import type { GateSettings } from "@/collectors/sandbox/gate/settings";
import type { GateThread } from "@/collectors/sandbox/gate/thread";
import type { Isolation } from "@/collectors/sandbox/isolation/level";
import { LAUNCHER_DESCRIPTOR } from "@/collectors/sandbox/launcher/plan";
import type { LimitPlan } from "@/collectors/sandbox/limits/plan";
import type { NetworkService } from "@/collectors/sandbox/network/service";
import { asAssignments } from "@/collectors/sandbox/view/environment";
import type { Launch } from "../launch";

const USUAL_OPEN_FILE_LIMIT = 1024;
/** Waits until the gate has attached. A wrapper that forked before then would take the job out of its sight. */
const HOLDER = ["/bin/sh", "-c", `read _ <&${LAUNCHER_DESCRIPTOR.plan} && exec "$@"`, "sh"];

export interface HostJob {
  options: RunOptions;
  isolation: Isolation;
  limits: LimitPlan;
  thread: GateThread;
  network: NetworkService | undefined;
}

/** Node has already raised its own, so the parent's is the best record of what the user had. */
function inheritedOpenFileLimit(): number {
  const limit = /^Max open files\s+(\d+)/m.exec(readProcText(`${process.ppid}/limits`) ?? "")?.[1];
  return Number(limit ?? USUAL_OPEN_FILE_LIMIT);
}

const wrapperOf = ({ limits, isolation }: HostJob): string[] => [...limits.wrapper, ...isolation.wrapper];

function throughLauncher(
  { options, isolation, limits }: HostJob,
  { environment, stdio = [0, 1, 2] }: Launch,
  wrapper: string[],
): Pick<GateSettings, "starter" | "launch"> {
  const argv = [process.execPath, "--v8-pool-size=1", builtFile("launcher.js")];
  return {
    starter: { wrapper, argv, environment: limits.environment, stdio },
    launch: {
      argv: options.command,
      environment: asAssignments(environment),
      openFileLimit: inheritedOpenFileLimit(),
      unprivileged: options.mode === "enforce" && isolation.confines,
      landlock: isolation.landlock,
      hasExactMounts: isolation.hasExactMounts,
    },
  };
}

export function startTraced(
  job: HostJob,
  launch: Launch,
  settings: Omit<GateSettings, "backlog" | "starter" | "launch">,
): Job {
  const { thread, network } = job;
  const { hooks, listener, standIns, runtimeHooks } = launch;
  network?.serve({ ...hooks, onNames: (host, addresses) => thread.learn(host, addresses) });
  const wrapper = wrapperOf(job);
  const start = throughLauncher(job, launch, wrapper.length > 0 ? [...HOLDER, ...wrapper] : []);
  const all = { ...settings, ...start, standIns, runtimeHooks, services: network?.ports };
  return thread.start(all, listener, (claim) => network?.claim(claim), hooks.ask);
}

/** For `--isolation off`, and for a machine that does not allow ptrace. */
export async function startUntraced(job: HostJob, launch: Launch): Promise<Job> {
  const { startUntracedJob } = await import("../sampled/untraced-job");
  const { environment, stdio, recorder, listener } = launch;
  const wrapper = wrapperOf(job);
  if (!job.isolation.confines && wrapper.length === 0 && !stdio)
    return startUntracedJob({ command: job.options.command, environment }, recorder, listener);
  const start = throughLauncher(job, launch, wrapper);
  if (job.isolation.confines) start.launch.filter = await job.thread.denyOnlyFilter();
  return startUntracedJob(start, recorder, listener);
}
