import { randomUUID } from "node:crypto";
import { ViolationsBlock } from "@/lib/events/violations";
import { messageOf } from "@/lib/node/system/errors";
import { EXIT } from "@/lib/node/system/exit-status";
import { tell, writeAll } from "@/lib/node/system/output";
import type { Backend } from "../backends/backend";
import type { RunOptions } from "../plan/options";
import { RecordFile } from "../plan/record-file";
import { followEvents } from "../recorder/run-log";
import { AuditedRun, type RunHooks } from "../run/audited-run";
import { backendFor } from "../run/parts";
import { unstartedResult, type RunResult } from "../run/result";
import type { GateThread } from "../sandbox/gate/thread";
import { JobControl } from "./job-control";
import { exactCommand, parseRunFlags, type RunFlags } from "./run-flags";
import { summaryLines } from "./run-summary";

const STDERR = 2;

const asJson = (result: RunResult): string => `${JSON.stringify(result, null, 2)}\n`;

export function openResultFile(
  name: string | undefined,
  scratch: string | undefined,
): RecordFile | undefined {
  return name === undefined ? undefined : new RecordFile(name, "result file", scratch);
}

/** `--result` is written even when the command line is at fault. */
export function writeRefusal(
  { result, scratch }: Pick<RunFlags, "result" | "scratch">,
  message: string,
  status: number = EXIT.collectorFailed,
): void {
  openResultFile(result, scratch)?.replace(asJson(unstartedResult(randomUUID(), "refused", status, message)));
}

export interface Ending {
  result: RunResult;
  violationsBlock: string;
}

/** Called at once, with a way to signal the job. It says who hears of the run. */
type Start = (signal: (number: number) => void) => RunHooks & { began?(runId: string): void };

/** Carries out a `run` or a `watch`, with its result file and its summary. */
export async function audit(
  options: RunOptions,
  backend: Backend | Promise<Backend>,
  resultFile: RecordFile | undefined,
  start: Start,
): Promise<RunResult> {
  const hooks = start((signal) => run.signal(signal));
  const run = new AuditedRun({ ...options, resultFile: resultFile?.path }, hooks);
  hooks.began?.(run.id);
  if (resultFile?.path) {
    // If the collector is killed, this result is the one that stays in the file.
    const message = "The run is still going, or its collector was killed.";
    resultFile.replace(asJson(unstartedResult(run.id, "failed", EXIT.collectorFailed, message)));
  }
  const result = await run.execute(backend);
  summaryLines(result, run).forEach((line) => hooks.notice(line));
  resultFile?.replace(asJson(result));
  return result;
}

export async function runJob(
  command: string[],
  flags: RunFlags,
  gate: GateThread,
  start: Start,
): Promise<Ending> {
  let options;
  try {
    options = parseRunFlags(command, flags);
  } catch (error) {
    writeRefusal(flags, messageOf(error));
    throw error;
  }
  const resultFile = openResultFile(flags.result, flags.scratch);
  const block = new ViolationsBlock();
  followEvents((event) => block.add(event));
  const result = await audit(options, backendFor(options, gate), resultFile, start);
  if (result.cause?.event) block.addCause(result.cause.event);
  return { result, violationsBlock: block.toString() };
}

/** Gives the status to exit with. */
export async function runFromShell(command: string[], flags: RunFlags, gate: GateThread): Promise<number> {
  const { result, violationsBlock } = await runJob(exactCommand(command), flags, gate, (signal) => {
    const control = new JobControl(signal);
    return { notice: tell, suspended: () => control.followSuspension() };
  });
  try {
    if (flags.violations) writeAll(STDERR, violationsBlock);
  } catch {
    // A closed stderr must not change the job's status.
  }
  return result.exit_code;
}
