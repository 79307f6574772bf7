import { unhookedGaps } from "@/collectors/sandbox/hooks/gaps";
import { findScratch, survey } from "@/collectors/sandbox/view/host-facts";
import type { RunPlan } from "@/collectors/plan/run-plan";
import type { RunContext } from "@/lib/policy/context";
import type { Backend, PreparedJob } from "../backend";
import { blindSpots } from "./blind-spots";
import { loadKernel } from "./process-control";
import type { Target } from "./target";
import { blockInOtherHomes, givenFolders } from "./watched-context";
import { WatchedJob, type WatchSettings } from "./watched-job";

/** How a job is observed. */
export type Watching = Pick<PreparedJob, "level" | "reason" | "degradations"> &
  Pick<WatchSettings, "observe" | "isSeenFromStart">;

/** For a job that something else started. `name` is what the user called it. */
export function watchingBackend(
  target: Target,
  name: string,
  setUp: (plan: RunPlan, context: RunContext) => Watching | Promise<Watching>,
): Backend {
  const { folders } = target;
  const folder = folders.current ?? "/";
  const isTooWide = ["/", folders.home, ...folders.otherHomes].includes(folder);
  return {
    folder,
    findScratch: ({ scratch }) =>
      scratch !== undefined ? findScratch(scratch) : isTooWide ? undefined : folder,
    async prepare(plan) {
      const { options, scratch, sealed, link, notice } = plan;
      const { policy } = plan.policy;
      if (!scratch)
        notice(
          "The job is judged as having no scratch folder. Start it in a folder of its own, or name one with --scratch DIR.",
        );
      const { context, hardLinks } = survey(policy, {
        home: folders.home,
        temporaryFolder: folders.temporary,
        read: options.read,
        write: options.write,
        job: { command: options.command, variables: folders.variables, folder, isUnconfined: true },
        scratch: scratch ?? "/nonexistent",
        sealed,
        consoleUrl: link?.config.url,
      });
      // Those are the collector's streams, which this job does not share.
      context.stdio = [];
      const given = givenFolders(folders, target.cgroup !== undefined);
      context.granted = {
        read: [...(context.granted?.read ?? []), ...given.read],
        write: [...(context.granted?.write ?? []), ...given.write],
      };
      blockInOtherHomes(policy, context, folders);
      const kernel = await loadKernel();
      const { level, reason, degradations, ...settings } = await setUp(plan, context);
      return {
        level,
        reason,
        context,
        degradations: [...degradations, ...unhookedGaps(policy)],
        isAttached: true,
        async start({ record, recorder }) {
          notice(`Watching ${name} as analysis ${record.analysis_id}. ${reason}`);
          return new WatchedJob(target, recorder, { kernel, hardLinks, ...settings });
        },
      };
    },
  };
}

/** `why` says why the kernel's sensors are not used. */
export function sampledBackend(target: Target, name: string, why: string): Backend {
  return watchingBackend(target, name, ({ policy }) => ({
    level: "sampled",
    reason: `The job is sampled from outside, and nothing confines it. ${why}`,
    degradations: blindSpots(policy.policy),
  }));
}
