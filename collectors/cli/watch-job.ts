import { messageOf, UserError } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { tell } from "@/lib/node/system/output";
import type { Backend } from "../backends/backend";
import { sampledBackend } from "../backends/sampled/backend";
import { findProcess, findUnit, type Target } from "../backends/sampled/target";
import { unsupportedPlatform } from "../linux/architecture";
import { SIGNAL } from "../linux/constants";
import { NoSuchPolicy } from "../plan/load-policy";
import { parseRunFlags, type RunFlags } from "./run-flags";
import { audit, openResultFile, writeRefusal } from "./run-job";

export interface WatchFlags extends RunFlags {
  pid?: string;
  unit?: string;
  slice?: string;
  user?: boolean;
}

async function findTarget({ pid, unit, user = false }: WatchFlags): Promise<Target> {
  if (process.platform !== "linux") throw new UserError("watch reads /proc, which only Linux has.");
  if (unit !== undefined && pid === undefined) return findUnit(unit, user);
  if (unit !== undefined || pid === undefined)
    throw new UserError("Give one of --pid N, --unit NAME and --slice NAME.");
  if (user) throw new UserError("--user goes with --unit.");
  return findProcess(pid);
}

/** Why the kernel's sensors cannot be used, if they cannot. */
export function whyNoSensors(): string | undefined {
  if (process.env.SANDBOX_AUDIT_SENSORS === "off") return "SANDBOX_AUDIT_SENSORS is off.";
  const mayUse = !unsupportedPlatform() && process.geteuid?.() === 0;
  return mayUse ? undefined : "The kernel's sensors need root.";
}

async function backendFor(target: Target, name: string): Promise<Backend> {
  const why = whyNoSensors();
  if (why) return sampledBackend(target, name, why);
  return (await import("../backends/sensors/backend")).sensorsBackend(target, name);
}

export function onEndingSignals(handle: (signal: number) => void): void {
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => handle(SIGNAL[name]));
  // Otherwise Node would open a debugger in the collector.
  process.on("SIGUSR1", () => {});
}

const statusFor = (error: unknown): number =>
  error instanceof NoSuchPolicy ? EXIT.collectorFailed : EXIT.badUsage;

/** Gives the status to exit with. */
export async function watchJob(flags: WatchFlags): Promise<number> {
  let { scratch } = flags;
  let options, backend;
  try {
    const target = await findTarget(flags);
    backend = await backendFor(target, flags.unit ?? `process ${flags.pid}`);
    scratch ??= backend.folder;
    options = parseRunFlags(target.command, flags);
  } catch (error) {
    writeRefusal({ result: flags.result, scratch }, messageOf(error), EXIT.badUsage);
    throw error;
  }
  const result = await audit(options, backend, openResultFile(flags.result, scratch), (signal) => {
    onEndingSignals(signal);
    return { notice: tell, suspended: () => {}, statusFor };
  });
  return result.exit_code;
}
