import { closeSync, existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "@/lib/node/system/errors";
import { tryLock, waitForLock } from "@/lib/node/system/lock";
import { withRetries } from "./backoff";
import { contactConsole, type Contact } from "./contact";
import { HeldList } from "./held-list";
import { describeOtherConsole, identify, isSameConsole, type Owner } from "./identity";
import { listRunFolders } from "./layout";
import { ConsoleError } from "./request";
import { Sender, type SenderOptions } from "./sender";
import { RunSpool } from "./spool";
import { listStops, type Stop } from "./stops";

export interface LeftoverOptions extends SenderOptions {
  /** Also deliver what was spooled for the console at this URL, whichever that was. */
  formerUrl?: string;
  /** Deliver only the runs in these folders. */
  folders?: string[];
  /** If another process is delivering, wait for it, so that the result is of the whole spool. */
  waits?: boolean;
  /** From a contact that the caller has just made. */
  contact?: Contact;
}

export interface LeftoverResult {
  runs: number;
  events: number;
  /** Why each run or stop that is still in the spool was left there. */
  left: { path: string; reason: string }[];
  /** The console did not take something that is its own. Trying again may help. */
  isUnfinished: boolean;
}

const ATTEMPTS = 4;
const FORBIDDEN = 403;

/** Delivers the stops, and then the runs whose collectors have gone. A live collector's run is locked, and is passed over. */
export async function deliverLeftovers(options: LeftoverOptions): Promise<LeftoverResult> {
  const { spoolFolder, signal } = options;
  const pass = new Pass(options, options.contact ?? (await contactConsole(options)));
  // Stops are posted without the lock: a duplicate is harmless, and the lock's holder may have a long backlog.
  await pass.presentNewStops();
  await pass.presentUnlistedStops().catch((error: unknown) => options.report("holds", messageOf(error)));
  if (!existsSync(spoolFolder)) return pass.result;
  const lockFile = join(spoolFolder, "delivery.lock");
  const lock = options.waits ? await waitForLock(lockFile, signal) : tryLock(lockFile);
  if (lock === undefined) return { ...pass.result, isUnfinished: true };
  try {
    for (const folder of options.folders ?? listRunFolders(spoolFolder)) await pass.deliverRun(folder);
  } finally {
    closeSync(lock);
  }
  return pass.result;
}

/** One try at everything in the spool. */
class Pass {
  readonly result: LeftoverResult = { runs: 0, events: 0, left: [], isUnfinished: false };
  private readonly sender: Sender;
  private readonly tried = new Set<string>();
  private outage: unknown;

  constructor(
    private readonly options: LeftoverOptions,
    private readonly contact: Contact,
  ) {
    this.sender = new Sender(options);
    // If the console has not identified itself, send nothing: another console may now be at its URL.
    this.outage = contact.failure;
  }

  async presentNewStops(): Promise<void> {
    await this.present(
      listStops(this.options.spoolFolder, {
        where: ({ isStored, file }) => !isStored && !this.tried.has(file),
      }),
    );
  }

  /** The console's list no longer has their analyses, so it may have released them. */
  async presentUnlistedStops(): Promise<void> {
    const [{ spoolFolder }, { console_id }] = [this.options, this.contact.owner];
    if (!console_id || this.outage) return;
    await new HeldList(spoolFolder, console_id).whenChanged((held) => {
      const stops = listStops(spoolFolder, {
        where: ({ isStored, analysisDigest }) => isStored && !held.has(analysisDigest),
      });
      return this.present(stops.filter(({ record }) => record && this.isOurs(record)));
    });
  }

  private async present(stops: Stop[]): Promise<boolean> {
    const { config, signal } = this.options;
    let areAllAnswered = true;
    for (const stop of stops) {
      this.tried.add(stop.file);
      if (
        !(await this.attempt(stop.file, stop.record, () => stop.present(config, this.contact.owner, signal)))
      )
        areAllAnswered = false;
    }
    return areAllAnswered;
  }

  async deliverRun(folder: string): Promise<void> {
    if (this.options.signal?.aborted) return void (this.result.isUnfinished = true);
    let spool: RunSpool | undefined;
    try {
      spool = RunSpool.adopt(folder);
    } catch (error) {
      this.result.left.push({ path: folder, reason: messageOf(error) });
    }
    if (!spool) return;
    const adopted = spool;
    if (await this.attempt(folder, spool.header, () => this.drain(adopted))) spool.remove();
    else spool.release();
  }

  private isOurs(owner: Owner): boolean {
    const { spoolFolder, formerUrl } = this.options;
    return owner.url === formerUrl || isSameConsole(identify(spoolFolder, owner), this.contact.owner);
  }

  private async attempt(
    path: string,
    owner: Owner | undefined,
    send: () => Promise<unknown>,
  ): Promise<boolean> {
    try {
      if (owner && !this.isOurs(owner)) throw new Error(describeOtherConsole(owner, this.contact.owner));
      if (this.outage) throw this.outage;
      await send();
      return true;
    } catch (error) {
      // A 403 can be about this run alone. Any other failure of the console would meet the next run too.
      const status = error instanceof ConsoleError ? error.detail.status : FORBIDDEN;
      if (status !== FORBIDDEN && status !== 409 && status !== 422) this.outage = error;
      this.result.isUnfinished ||= this.outage === error;
      this.result.left.push({ path, reason: messageOf(error) });
      return false;
    }
  }

  private async drain(spool: RunSpool): Promise<void> {
    const finalRun = spool.readFinal();
    const sendBatch = async (): Promise<boolean> => {
      await this.presentNewStops();
      const batch = spool.segments.read(this.sender.maxBytes);
      const receipt = await this.sender.send(batch.isLast ? finalRun : spool.header.run, batch);
      this.result.events += receipt?.stored ?? 0;
      return receipt !== undefined && batch.isLast;
    };
    for (let isDone = false; !isDone;) isDone = await withRetries(ATTEMPTS, sendBatch, this.options.signal);
    this.result.runs += 1;
  }
}
