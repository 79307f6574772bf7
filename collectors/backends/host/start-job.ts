import { builtFile } from "@/collectors/linux/built-files";
import { readProcText } from "@/collectors/linux/proc/read";
import type { RunOptions } from "@/collectors/plan/options";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { Prepared } from "@/collectors/run/prepare";
import type { Job, JobListener } from "@/collectors/sandbox/gate/job";
import type { GateThread } from "@/collectors/sandbox/gate/thread";
import { LAUNCHER_DESCRIPTOR, type LaunchPlan } from "@/collectors/sandbox/launcher/plan";
import type { Starter } from "@/collectors/sandbox/launcher/start";
import { asAssignments } from "@/collectors/sandbox/view/environment";

const USUAL_OPEN_FILE_LIMIT = 1024;
/** A wrapper that forked before the gate had seized it would take the job out of sight. */
const HOLDER = ["/bin/sh", "-c", `read _ <&${LAUNCHER_DESCRIPTOR.hold} && exec "$@"`, "sh"];

/** Node has already raised its own, so the parent's is the best record of what the user had. */
function inheritedOpenFileLimit(): number {
  const limit = /^Max open files\s+(\d+)/m.exec(readProcText(`${process.ppid}/limits`) ?? "")?.[1];
  return Number(limit ?? USUAL_OPEN_FILE_LIMIT);
}

/** Starts the job in the order systemd-run, bubblewrap, Landlock, seccomp, exec, with as many of them as apply. */
export async function startJob(
  { command, mode }: RunOptions,
  { containment, environment, standIns, network, capture, runtimeHooks }: Prepared,
  thread: GateThread,
  recorder: EventRecorder,
  listener: JobListener,
): Promise<Job> {
  const { isolation, limits, gate, container } = containment;
  if (container && network) {
    network.serve({ recorder, onNames: (host, addresses) => container.learn(host, addresses) });
    const job = {
      argv: command,
      environment: asAssignments(environment),
      standIns,
      runtimeHooks: runtimeHooks?.setup,
    };
    return container.start(job, capture?.stdio ?? [0, 1, 2], network, listener);
  }
  const wrapper = [...limits.wrapper, ...isolation.wrapper];
  const launcher = [process.execPath, "--v8-pool-size=1", builtFile("launcher.js")];
  const starter: Starter = {
    argv: [...(gate && wrapper.length > 0 ? HOLDER : []), ...wrapper, ...launcher],
    environment: limits.environment,
    stdio: capture?.stdio ?? [0, 1, 2],
  };
  const launch: LaunchPlan = {
    argv: command,
    environment: asAssignments(environment),
    openFileLimit: inheritedOpenFileLimit(),
    unprivileged: mode === "enforce" && isolation.confines,
    landlock: isolation.landlock,
  };

  if (gate) {
    network?.serve({ recorder, onNames: (host, addresses) => thread.learn(host, addresses) });
    const settings = {
      ...gate,
      starter,
      launch,
      standIns,
      services: network?.ports,
      runtimeHooks: runtimeHooks?.setup,
    };
    return thread.start(settings, listener, (claim) => network?.claim(claim));
  }
  const { startUntracedJob } = await import("../sampled/untraced-job");
  if (isolation.confines) launch.filter = await thread.denyOnlyFilter();
  const needsLauncher = isolation.confines || wrapper.length > 0 || capture !== undefined;
  return startUntracedJob(needsLauncher ? { starter, launch } : { command, environment }, recorder, listener);
}
