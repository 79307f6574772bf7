import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { tell } from "@/lib/node/system/output";
import { loadKernel } from "../backends/sampled/process-control";
import { findProcess, findUnit, type Target } from "../backends/sampled/target";
import { SIGNAL } from "../linux/constants";
import { readCommandLine } from "../linux/proc/command-line";
import { NoSuchPolicy } from "../plan/load-policy";
import { unstartedResult } from "../run/result";
import { prepareWatch } from "../run/watch-prepare";
import { WatchedRun } from "../run/watched-run";
import { parseRunFlags, type RunFlags } from "./run-flags";
import { asJson, writeRefusal } from "./run-job";
import { summaryLines } from "./run-summary";

export interface WatchFlags extends RunFlags {
  pid?: string;
  unit?: string;
  user?: boolean;
}

async function findTarget({ pid, unit, user = false }: WatchFlags): Promise<Target> {
  if (process.platform !== "linux") throw new UserError("watch reads /proc, which only Linux has.");
  if (unit !== undefined && pid === undefined) return findUnit(unit, user);
  if (unit !== undefined || pid === undefined) throw new UserError("Give either --pid N or --unit NAME.");
  if (user) throw new UserError("--user goes with --unit.");
  return findProcess(pid);
}

async function watch(flags: WatchFlags, defer: (cleanUp: () => void) => void): Promise<number> {
  const target = await findTarget(flags);
  const argv = readCommandLine(target.main.pid);
  const command = argv[0] ? argv : [target.main.name || "unknown"];
  const options = { ...parseRunFlags(["watch"], flags), command, resultFile: flags.result };
  const prepared = await prepareWatch(options, target, { notice: tell, defer });
  const run = new WatchedRun({ ...options, mode: prepared.mode }, target, prepared, {
    kernel: await loadKernel(),
    notice: tell,
  });
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
    process.on(name, () => run.interrupt(SIGNAL[name]));
  // Otherwise Node would open a debugger in the collector.
  process.on("SIGUSR1", () => {});
  if (prepared.resultFile?.path) {
    const message = "The watch is still going, or its collector was killed.";
    prepared.resultFile.replace(asJson(unstartedResult(run.id, "failed", EXIT.collectorFailed, message)));
  }

  tell(`Watching ${flags.unit ?? `process ${flags.pid}`} as analysis ${prepared.analysisId}.`);
  const result = await run.execute();
  summaryLines(result, prepared.context.home).forEach(tell);
  prepared.resultFile?.replace(asJson(result));
  return result.exit_code;
}

/** Gives the status to exit with. */
export async function watchJob(flags: WatchFlags): Promise<number> {
  const cleanUps: (() => void)[] = [];
  try {
    return await watch(flags, (cleanUp) => cleanUps.push(cleanUp));
  } catch (error) {
    const status = error instanceof NoSuchPolicy ? EXIT.collectorFailed : EXIT.badUsage;
    writeRefusal(flags.result, messageOf(error), status);
    if (status === EXIT.badUsage) throw error;
    tell(messageOf(error));
    return status;
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
  }
}
