// A detached `flush --background` carries on with what a run leaves undelivered.
import { spawn } from "node:child_process";
import { closeSync, existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { replaceFile } from "@/lib/node/system/files";
import { tryLock } from "@/lib/node/system/lock";
import { builtFile } from "../linux/built-files";
import type { ConsoleConfig } from "./config";
import { digestOf, ownerOf } from "./identity";
import { isOutOfSpace } from "./reserve";

/** Each console has a sender of its own, so that a run under one does not end the delivery to another. */
export class SenderFiles {
  /** Its holder is the sender. */
  readonly lockFile: string;
  readonly targetFile: string;

  constructor(spoolFolder: string, config: ConsoleConfig) {
    const name = `sender.${ownerOf(spoolFolder, config).console_id ?? digestOf(config.url)}`;
    this.lockFile = join(spoolFolder, `${name}.lock`);
    this.targetFile = join(spoolFolder, `${name}.target`);
  }

  /** A digest of the latest run's URL and token. A sender that was started with other values exits. */
  get target(): string {
    return existsSync(this.targetFile) ? readFileSync(this.targetFile, "utf8") : "";
  }
}

/** All that the sender needs to find the console and the spool. It outlives the run, so it gets no other secret. */
const SENDERS_VARIABLES =
  /^(SANDBOX_AUDIT_(HOME|URL|TOKEN|CA_FILE|SPOOL_MAX)|HOME|XDG_\w+_HOME|NODE_EXTRA_CA_CERTS)$/;
const PATH_VARIABLE = /_(HOME|FILE)$/;

/** The targets for which this process has started a sender that still runs. `watch --slice` ends many runs at once. */
const started = new Set<string>();

/** False when the user has turned the sender off. */
export function startBackgroundSender(spoolFolder: string, config: ConsoleConfig): boolean {
  if (/^(off|0|false|no)$/i.test(process.env.SANDBOX_AUDIT_SENDER ?? "")) return false;
  const files = new SenderFiles(spoolFolder, config);
  const lock = tryLock(files.lockFile);
  if (lock !== undefined) closeSync(lock);
  const target = digestOf(`${config.url} ${config.token}`);
  const isNewTarget = files.target !== target;
  // A sender is running. It checks the spool once more after releasing its lock, so it will find this run.
  if ((lock === undefined || started.has(target)) && !isNewTarget) return true;
  try {
    if (isNewTarget) replaceFile(files.targetFile, target);
  } catch (error) {
    if (!isOutOfSpace(error)) throw error;
  }
  const variables = Object.entries(process.env).flatMap(([name, value]) =>
    value && SENDERS_VARIABLES.test(name) ? [[name, PATH_VARIABLE.test(name) ? resolve(value) : value]] : [],
  );
  const options = { detached: true, stdio: "ignore", cwd: "/", env: Object.fromEntries(variables) } as const;
  started.add(target);
  spawn(process.execPath, [builtFile("cli.js"), "flush", "--background"], options)
    .on("error", () => undefined)
    .on("close", () => started.delete(target))
    .unref();
  return true;
}
