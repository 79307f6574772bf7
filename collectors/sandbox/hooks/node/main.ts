// Preloaded into every Node process and worker of a job. Whatever goes wrong here, the program must still run.
import { syncBuiltinESMExports } from "node:module";
import { HOOKS_VARIABLE } from "../protocol";
import { hookDynamicCode } from "./dynamic-code";
import { Reporter } from "./reporter";
import { hookRequests } from "./requests";
import { hookWorkers } from "./workers";
import { beforeCalling } from "./wrap";

/** A run inside another run preloads two copies. */
const INSTALLED = Symbol.for("sandbox-audit.hooks");

function hookNativeCode(reporter: Reporter): void {
  beforeCalling(process, "dlopen", ([, path]) => {
    if (typeof path === "string") reporter.use("native_code", "process.dlopen", path);
  });
}

const [, refused, channel] = /^([^:]*):(.+)$/s.exec(process.env[HOOKS_VARIABLE] ?? "") ?? [];
if (refused !== undefined && channel !== undefined && !(INSTALLED in process)) {
  Object.defineProperty(process, INSTALLED, { value: true });
  const reporter = new Reporter({ folder: __dirname, channel, refused: refused.split(",") });
  for (const hook of [hookNativeCode, hookRequests, hookDynamicCode, hookWorkers, syncBuiltinESMExports]) {
    try {
      hook(reporter);
    } catch {
      // A runtime that lacks one of these, or has frozen it, still gets the others.
    }
  }
}
