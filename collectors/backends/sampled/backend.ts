import { unhookedGaps } from "@/collectors/sandbox/hooks/gaps";
import { findScratch, survey } from "@/collectors/sandbox/view/host-facts";
import type { Backend } from "../backend";
import { blindSpots } from "./blind-spots";
import { loadKernel } from "./process-control";
import type { Target } from "./target";
import { blockInOtherHomes, foldersOf } from "./watched-context";
import { WatchedJob } from "./watched-job";

/** Samples a job that something else started. `name` is what the user called it. */
export function sampledBackend(target: Target, name: string): Backend {
  const folders = foldersOf(target.main.pid);
  const folder = folders.current ?? "/";
  const isTooWide = ["/", folders.home, ...folders.otherHomes].includes(folder);
  return {
    folder,
    findScratch: ({ scratch }) =>
      scratch !== undefined ? findScratch(scratch) : isTooWide ? undefined : folder,
    async prepare({ options, scratch, sealed, link, notice, policy: { policy } }) {
      if (!scratch) notice("The job is judged as having no scratch folder. Name one with --scratch DIR.");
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
      blockInOtherHomes(policy, context, folders);
      const kernel = await loadKernel();
      return {
        level: "sampled",
        reason: "The job is sampled from outside, and nothing confines it.",
        context,
        degradations: [...blindSpots(policy), ...unhookedGaps(policy)],
        isAttached: true,
        async start({ record, recorder }) {
          notice(`Watching ${name} as analysis ${record.analysis_id}.`);
          return new WatchedJob(target, recorder, { kernel, hardLinks });
        },
      };
    },
  };
}
