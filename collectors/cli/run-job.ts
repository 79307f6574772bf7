import { randomUUID } from "node:crypto";
import { messageOf } from "../errors";
import { EXIT } from "../exit-status";
import type { GateThread } from "../gate/thread";
import { tell } from "../output";
import { AuditedRun } from "../run/audited-run";
import { RecordFile } from "../run/record-file";
import { unstartedResult, type RunResult } from "../run/result";
import { JobControl } from "./job-control";
import { parseRunFlags, type RunFlags } from "./run-flags";
import { summaryLines } from "./run-summary";

export const asJson = (result: RunResult): string => `${JSON.stringify(result, null, 2)}\n`;

function openResultFile(name: string | undefined, scratch?: string): RecordFile | undefined {
  return name === undefined ? undefined : new RecordFile(name, "result file", scratch);
}

/** `--result` is written even when the command line is at fault. */
export function writeRefusal(
  resultName: string | undefined,
  message: string,
  status: number = EXIT.collectorFailed,
): void {
  openResultFile(resultName)?.replace(asJson(unstartedResult(randomUUID(), "refused", status, message)));
}

/** Gives the status to exit with. */
export async function runJob(command: string[], flags: RunFlags, gate: GateThread): Promise<number> {
  let options;
  try {
    options = parseRunFlags(command, flags);
  } catch (error) {
    writeRefusal(flags.result, messageOf(error));
    throw error;
  }
  const resultFile = openResultFile(flags.result, flags.scratch);
  const control = new JobControl((signal) => run.signal(signal));
  const hooks = { notice: tell, suspended: () => control.followSuspension() };
  const run = new AuditedRun({ ...options, resultFile: resultFile?.path }, gate, hooks);
  if (resultFile?.path) {
    // This stands if the collector is killed.
    const message = "The run is still going, or its collector was killed.";
    resultFile.replace(asJson(unstartedResult(run.id, "failed", EXIT.collectorFailed, message)));
  }

  const result = await run.execute();
  summaryLines(result, run.home).forEach(tell);
  resultFile?.replace(asJson(result));
  return result.exit_code;
}
