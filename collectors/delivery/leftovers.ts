import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors";
import { backoffMs, mayPassSoon, retryAfterMs } from "./backoff";
import { listRunFolders } from "./layout";
import { ConsoleError } from "./request";
import { Sender, type SenderOptions } from "./sender";
import { RunSpool } from "./spool";

export interface LeftoverOptions extends SenderOptions {
  /** Also deliver what was spooled for this URL, which the console used to have. */
  formerUrl?: string;
  /** Deliver only the runs in these folders. */
  folders?: string[];
}

export interface LeftoverResult {
  runs: number;
  events: number;
  /** Why each run that is still in the spool was left there. */
  left: { folder: string; reason: string }[];
}

const ATTEMPTS = 4;
const FORBIDDEN = 403;

/** Delivers the runs whose collectors have gone. A live collector's run is locked, and is passed over. */
export async function deliverLeftovers(options: LeftoverOptions): Promise<LeftoverResult> {
  const result: LeftoverResult = { runs: 0, events: 0, left: [] };
  const sender = new Sender(options);
  let outage: ConsoleError | undefined;

  for (const folder of options.folders ?? listRunFolders(options.spoolFolder)) {
    if (options.signal?.aborted) break;
    let spool: RunSpool | undefined;
    try {
      spool = RunSpool.adopt(folder);
      if (!spool) continue;
      const { url } = spool.header;
      if (url !== options.config.url && url !== options.formerUrl) {
        throw new Error(`it is for the console at ${url}. If that has moved, use: flush --from ${url}`);
      }
      if (outage) throw outage;
      result.events += await drain(spool, sender, options.signal);
      result.runs += 1;
    } catch (error) {
      // A 403 can be about this run alone. Any other failure of the console would meet the next run too.
      if (error instanceof ConsoleError && error.detail.status !== FORBIDDEN) outage = error;
      result.left.push({ folder, reason: messageOf(error) });
      spool?.release();
      continue;
    }
    spool.remove();
  }
  return result;
}

async function drain(spool: RunSpool, sender: Sender, signal?: AbortSignal): Promise<number> {
  const { run } = spool.header;
  const finalRun = spool.readFinal();
  let stored = 0;
  let failures = 0;
  for (;;) {
    const batch = spool.segments.read(sender.maxBytes);
    try {
      const receipt = await sender.send(batch.isLast ? finalRun : run, batch);
      failures = 0;
      stored += receipt?.stored ?? 0;
      if (receipt && batch.isLast) return stored;
    } catch (error) {
      failures += 1;
      if (failures === ATTEMPTS || !mayPassSoon(error)) throw error;
      await sleep(Math.max(backoffMs(failures), retryAfterMs(error)), undefined, { signal });
    }
  }
}
