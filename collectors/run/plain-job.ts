import { spawn } from "node:child_process";
import { codeOf, messageOf } from "../errors";
import { EXIT } from "../exit-status";
import type { JobEnd } from "../gate/settings";
import { SIGNAL } from "../kernel/constants";
import type { Environment } from "./environment";
import type { Job, JobListener } from "./job";

/** Runs a job with nothing around it, as a dry run does where there is no gate. */
export function startPlainJob(command: string[], env: Environment, listener: JobListener): Job {
  const [name = "", ...args] = command;
  const child = spawn(name, args, { env: env as NodeJS.ProcessEnv, stdio: "inherit" });
  if (child.pid) listener.processes([child.pid]);
  const ended = new Promise<JobEnd>((resolve) => {
    child.once("exit", (exitCode, signal) => {
      resolve({
        ending: signal ? { signal: SIGNAL[signal] } : { exitCode: exitCode ?? EXIT.collectorFailed },
      });
    });
    child.once("error", (error) => {
      const failure =
        codeOf(error) === "ENOENT"
          ? { message: `${name}: command not found`, status: EXIT.notFound }
          : { message: `${name}: cannot be run: ${messageOf(error)}`, status: EXIT.notExecutable };
      resolve({ failure });
    });
  });
  return { ended, stop: () => child.kill("SIGKILL"), signal: (signal) => child.kill(signal) };
}
