// A detached `flush --background` carries on with what a run leaves undelivered.
import { spawn } from "node:child_process";
import { closeSync } from "node:fs";
import { join, resolve } from "node:path";
import { builtFile } from "../built-files";
import { tryLock } from "./lock";

/** Its holder is the spool's one sender. */
export const senderLockOf = (spoolFolder: string): string => join(spoolFolder, "sender.lock");

/** All that the sender needs to find the console and the spool. It outlives the run, so it gets no other secret. */
const SENDERS_VARIABLES =
  /^(SANDBOX_AUDIT_(HOME|URL|TOKEN|CA_FILE|SPOOL_MAX)|HOME|XDG_\w+_HOME|NODE_EXTRA_CA_CERTS)$/;
const PATH_VARIABLE = /_(HOME|FILE)$/;

/** False when the user has turned the sender off. */
export function startBackgroundSender(spoolFolder: string): boolean {
  if (/^(off|0|false|no)$/i.test(process.env.SANDBOX_AUDIT_SENDER ?? "")) return false;
  const lock = tryLock(senderLockOf(spoolFolder));
  // A sender looks at the spool once more after it has let go of the lock, so it will find this run.
  if (lock === undefined) return true;
  closeSync(lock);
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    value && SENDERS_VARIABLES.test(name) ? [[name, PATH_VARIABLE.test(name) ? resolve(value) : value]] : [],
  );
  const options = { detached: true, stdio: "ignore", cwd: "/", env: Object.fromEntries(variables) } as const;
  spawn(process.execPath, [builtFile("cli.js"), "flush", "--background"], options)
    .on("error", () => undefined)
    .unref();
  return true;
}
