import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { tell } from "@/lib/node/system/output";
import { sampledBackend } from "../backends/sampled/backend";
import { findProcess, findUnit, type Target } from "../backends/sampled/target";
import { SIGNAL } from "../linux/constants";
import { readCommandLine } from "../linux/proc/command-line";
import { NoSuchPolicy } from "../plan/load-policy";
import { parseRunFlags, type RunFlags } from "./run-flags";
import { audit, openResultFile, writeRefusal } from "./run-job";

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

const statusFor = (error: unknown): number =>
  error instanceof NoSuchPolicy ? EXIT.collectorFailed : EXIT.badUsage;

/** Gives the status to exit with. */
export async function watchJob(flags: WatchFlags): Promise<number> {
  let { scratch } = flags;
  let options, backend;
  try {
    const target = await findTarget(flags);
    backend = sampledBackend(target, flags.unit ?? `process ${flags.pid}`);
    scratch ??= backend.folder;
    const argv = readCommandLine(target.main.pid);
    options = {
      ...parseRunFlags(["watch"], flags),
      command: argv[0] ? argv : [target.main.name || "unknown"],
    };
  } catch (error) {
    writeRefusal({ result: flags.result, scratch }, messageOf(error), EXIT.badUsage);
    throw error;
  }
  const result = await audit(options, backend, openResultFile(flags.result, scratch), (signal) => {
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => signal(SIGNAL[name]));
    // Otherwise Node would open a debugger in the collector.
    process.on("SIGUSR1", () => {});
    return { notice: tell, suspended: () => {}, statusFor };
  });
  return result.exit_code;
}
