// For a job with no gate: a process that confines itself and then becomes the job.
import { readFileSync, writeSync } from "node:fs";
import { LocalCaller } from "@/collectors/linux/caller";
import { LandlockRuleset } from "@/collectors/linux/landlock";
import { syscall } from "@/collectors/linux/libc";
import { LAUNCHER_DESCRIPTOR, type LaunchFailure, type LaunchPlan } from "./plan";
import { confine, execAttempts, failureToConfine, findCommand, grantBoundary, installFilter } from "./steps";

/** Returns only if the job could not be started. */
function launch(): LaunchFailure {
  const plan = JSON.parse(readFileSync(LAUNCHER_DESCRIPTOR.plan, "utf8")) as LaunchPlan;
  const { landlock, filter } = plan;
  const caller = new LocalCaller();
  const program = findCommand(caller, plan);
  if (typeof program !== "string") return program;

  const ruleset = landlock && new LandlockRuleset(landlock.abi);
  if (ruleset) grantBoundary(ruleset, landlock.boundary);
  confine(caller, plan, ruleset?.descriptor, filter !== undefined);
  if (filter) installFilter(caller, Buffer.from(filter, "base64"));
  const attempts = execAttempts(caller, program, plan);
  let attempt = attempts.next();
  while (!attempt.done) attempt = attempts.next(-caller.call("execve", ...attempt.value));
  return attempt.value;
}

let failure: LaunchFailure;
try {
  failure = launch();
} catch (error) {
  failure = failureToConfine(error);
}
writeSync(LAUNCHER_DESCRIPTOR.failure, JSON.stringify(failure));
syscall("exit_group", failure.status);
