import { closeSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "@/lib/node/system/errors";
import { ownFolders } from "@/lib/node/system/folders";
import { tryLock, waitForLock } from "@/lib/node/system/lock";
import { counted } from "@/lib/text/counted";
import { SenderFiles } from "./background";
import { parseConsoleUrl, readConsoleConfig } from "./config";
import { hasKeptFor } from "./consoles";
import { listRunFolders } from "./layout";
import { deliverLeftovers, type LeftoverResult } from "./leftovers";
import { removeAbandonedFolders } from "./private-folder";
import { describeSetAside } from "./set-aside";
import { listStops } from "./stops";

const RETRY_MS = 1000;
const BACKGROUND_MS = 3_600_000;
/** Longer than the request that the sender before this one may be waiting on. */
const TAKE_OVER_MS = 35_000;

const warn = (message: string): void => void process.stderr.write(`sandbox-audit: ${message}\n`);

/** The configuration is read each time, since `serve` rewrites it when the console comes back on another port. */
async function deliverOnce(
  spoolFolder: string,
  formerUrl?: string,
  signal?: AbortSignal,
): Promise<LeftoverResult> {
  const config = readConsoleConfig();
  if (config)
    return deliverLeftovers({
      config,
      spoolFolder,
      formerUrl,
      signal,
      waits: true,
      report: (_kind, message) => warn(message),
    });
  throw new UserError(
    `${spoolFolder} holds runs, but no console is configured. Set SANDBOX_AUDIT_URL and SANDBOX_AUDIT_TOKEN.`,
  );
}

async function keepDelivering(
  spoolFolder: string,
  mayGoOn: () => boolean,
  formerUrl?: string,
  signal?: AbortSignal,
): Promise<LeftoverResult> {
  const total = { runs: 0, events: 0 };
  for (;;) {
    const result = await deliverOnce(spoolFolder, formerUrl, signal);
    total.runs += result.runs;
    total.events += result.events;
    if (!result.isUnfinished || !mayGoOn() || !existsSync(spoolFolder)) return { ...result, ...total };
    await sleep(RETRY_MS);
  }
}

/** Gives the exit status. */
export async function flush(from: string | undefined, waitMs = 0): Promise<number> {
  const formerUrl = from === undefined ? undefined : parseConsoleUrl(from, "--from");
  const spoolFolder = ownFolders().spool;
  const untilMs = Date.now() + waitMs;
  removeAbandonedFolders();
  if (formerUrl !== undefined && !hasKeptFor(spoolFolder, formerUrl))
    warn(`Nothing is spooled for ${formerUrl}. \`sandbox-audit consoles list\` shows what is.`);
  const isEmpty =
    listRunFolders(spoolFolder).length +
      listStops(spoolFolder, { where: ({ isStored }) => !isStored }).length ===
    0;
  // Even with nothing to send, a contact refreshes the list of held analyses.
  const result =
    isEmpty && !readConsoleConfig()
      ? undefined
      : await keepDelivering(spoolFolder, () => Date.now() + RETRY_MS < untilMs, formerUrl);
  const { runs = 0, events = 0, left = [] } = result ?? {};
  const delivered = `Delivered ${counted(events, "event")} of ${counted(runs, "run")} to ${readConsoleConfig()?.url}.`;
  process.stdout.write(`${isEmpty ? "The spool is empty." : delivered}\n`);
  for (const { path, reason } of left) warn(`${path} was not delivered: ${reason}`);
  const setAside = describeSetAside(spoolFolder);
  if (setAside) warn(setAside);
  return left.length === 0 ? 0 : 1;
}

/** Ends when all is delivered, or its time is up, or the spool has gone, or another sender is to take over. */
export async function flushInBackground(): Promise<void> {
  const spoolFolder = ownFolders().spool;
  const config = readConsoleConfig();
  if (!config) return;
  const files = new SenderFiles(spoolFolder, config);
  const [target, signal] = [files.target, AbortSignal.timeout(BACKGROUND_MS)];
  const mayGoOn = (): boolean => !signal.aborted && files.target === target;
  let lock = await waitForLock(files.lockFile, AbortSignal.timeout(TAKE_OVER_MS)).catch(() => undefined);
  for (; lock !== undefined; lock = tryLock(files.lockFile)) {
    const { isUnfinished } = await keepDelivering(spoolFolder, mayGoOn, undefined, signal);
    closeSync(lock);
    // A run that ended just now found the lock taken, and started no sender of its own.
    if (isUnfinished || !(await deliverOnce(spoolFolder, undefined, signal)).isUnfinished) return;
  }
}
