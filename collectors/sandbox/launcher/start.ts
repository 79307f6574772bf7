import { fstatSync, readSync, writeSync } from "node:fs";
import { close } from "@/collectors/linux/files";
import { makeMemoryFile, makePipe, spawn } from "@/collectors/linux/spawn";
import type { LaunchFailure, LaunchPlan } from "./plan";

/** The command line that ends in the launcher, and the environment for it. */
export interface Starter {
  argv: string[];
  environment: string[];
  /** What the job gets as its descriptors 0 to 2. */
  stdio: number[];
}

export interface Launcher {
  pid: number;
  /** Lets it go on. Until then it neither forks nor execs. */
  release(): void;
  /** Once it has ended: why it could not start the job, if it said. */
  finish(): LaunchFailure | undefined;
}

export function startLauncher(starter: Starter, plan: LaunchPlan): Launcher {
  // Files, because a pipe could fill while its reader is stopped for the gate.
  const planFile = makeMemoryFile("plan");
  const failureFile = makeMemoryFile("failure");
  const hold = makePipe();
  writeSync(planFile, JSON.stringify(plan), 0);
  const pid = spawn(starter.argv, starter.environment, [
    ...starter.stdio,
    planFile,
    failureFile,
    hold.reader,
  ]);
  close(planFile);
  close(hold.reader);
  return {
    pid,
    release() {
      writeSync(hold.writer, "\n");
      close(hold.writer);
    },
    finish() {
      const text = Buffer.alloc(fstatSync(failureFile).size);
      readSync(failureFile, text, 0, text.length, 0);
      close(failureFile);
      return text.length > 0 ? (JSON.parse(text.toString()) as LaunchFailure) : undefined;
    },
  };
}
