import { UserError } from "@/lib/node/system/errors";
import { PrivateFolder } from "../delivery/private-folder";
import type { RunOptions } from "../plan/options";
import type { RunPlan } from "../plan/run-plan";
import type { JobHome } from "../sandbox/home/job-home";
import { enterJobHome } from "../sandbox/home/prepare-home";
import { passedEnvironment } from "../sandbox/view/environment";
import { findScratch, survey, type HostFacts } from "../sandbox/view/host-facts";
import { placesToWrite } from "../sandbox/view/job-places";

/** The folders of a job that the collector starts, and what it may see of the host. */
export interface JobFolders extends HostFacts {
  /** Undefined for a job that is not confined. */
  privateFolder: PrivateFolder | undefined;
  jobHome: JobHome | undefined;
}

export function scratchToConfineTo({ scratch: chosen }: RunOptions): string {
  const scratch = findScratch(chosen);
  if (scratch) return scratch;
  throw new UserError(
    `The job would be free to write anywhere in ${process.cwd()}. Run it from a folder of its own, or pass --scratch DIR.`,
  );
}

/** `kept` is the private folder of a long-lived container, which outlasts the run. */
export function prepareFolders(
  plan: RunPlan,
  { isConfined, hasImage, kept }: { isConfined: boolean; hasImage?: boolean; kept?: string },
): JobFolders {
  const { options, scratch } = plan;
  const { policy } = plan.policy;
  const privateFolder = isConfined && scratch ? new PrivateFolder(scratch, kept) : undefined;
  if (!kept) plan.defer(() => privateFolder?.remove());
  const jobHome = isConfined && scratch ? enterJobHome(scratch, policy, plan) : undefined;
  const variables = { ...process.env, ...passedEnvironment(policy.environment.pass), ...options.environment };
  const facts = survey(policy, {
    // A dry run may start anywhere. It is then judged as having no scratch folder.
    scratch: scratch ?? "/nonexistent",
    privateFolder: privateFolder?.path,
    jobHome: jobHome?.path,
    read: options.read,
    write: options.write,
    job: { command: options.command, variables, hasImage, isUnconfined: !isConfined },
    sealed: plan.sealed,
    consoleUrl: plan.link?.config.url,
  });
  if (jobHome) facts.places.add(placesToWrite(policy, facts.context));
  return { ...facts, privateFolder, jobHome };
}
