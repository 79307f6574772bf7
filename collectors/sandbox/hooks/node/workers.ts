import threads, { type WorkerOptions } from "node:worker_threads";
import { hookVariables } from "../protocol";
import type { Reporter } from "./reporter";
import { beforeCalling } from "./wrap";

/** A worker preloads what its own environment names, and the program may give it a fresh one. */
export function hookWorkers({ setup }: Reporter): void {
  beforeCalling(threads, "Worker", (args) => {
    const options = (args[1] ?? {}) as WorkerOptions;
    const given = options.env ?? process.env;
    if (typeof given !== "object") return;
    const needed = hookVariables(setup, given);
    if (Object.entries(needed).every(([name, value]) => given[name] === value)) return;
    args[1] = { ...options, env: { ...given, ...needed } };
  });
}
