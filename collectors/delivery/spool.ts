import { chmodSync, closeSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "@/lib/node/system/errors";
import { readJson, replaceFile, syncPath } from "@/lib/node/system/files";
import { tryLock } from "@/lib/node/system/lock";
import type { RunRecord } from "@/lib/policy/run-record";
import type { Owner } from "./identity";
import { FINAL, HEADER, isUndelivered, LOCK } from "./layout";
import { RANK, type Rank } from "./rank";
import { isOutOfSpace, Reserve } from "./reserve";
import { Segments } from "./segments";
import { moveAside } from "./set-aside";

const FORMAT_VERSION = 1;
/** Far longer than a collector takes from making its folder to locking it. */
const ORPHAN_AGE_MS = 60_000;

/** Spread this over a run's record to drop the large fields, which only the first batch needs. */
export const WITHOUT_BULK = {
  policy: undefined,
  exceptions: undefined,
  facts: undefined,
  entry_script: undefined,
};

export interface Header extends Owner {
  version: number;
  run: RunRecord;
}

/** One run's folder in the spool, locked for as long as this object is open. */
export class RunSpool {
  readonly segments: Segments;
  private readonly reserve: Reserve;
  private unsynced = [HEADER, ".."];

  private constructor(
    readonly folder: string,
    private readonly lock: number,
    readonly header: Header,
  ) {
    this.segments = new Segments(folder);
    this.reserve = new Reserve(folder);
  }

  static create(spoolFolder: string, name: string, owner: Owner, run: RunRecord): RunSpool {
    mkdirSync(spoolFolder, { recursive: true, mode: 0o700 });
    chmodSync(spoolFolder, 0o700);
    const folder = join(spoolFolder, name);
    mkdirSync(folder, { mode: 0o700 });
    let lock: number | undefined;
    try {
      // Others leave a folder alone until it has a header, so the lock must come first.
      lock = tryLock(join(folder, LOCK));
      if (lock === undefined) throw new Error(`${folder} is locked`);
      const header = { version: FORMAT_VERSION, ...owner, run };
      replaceFile(join(folder, HEADER), JSON.stringify(header));
      const spool = new RunSpool(folder, lock, header);
      spool.reserve.claim();
      return spool;
    } catch (error) {
      if (lock !== undefined) closeSync(lock);
      rmSync(folder, { recursive: true, force: true });
      throw error;
    }
  }

  /** Takes over a run's folder. Undefined when its collector is alive, or it has been delivered meanwhile. */
  static adopt(folder: string): RunSpool | undefined {
    let lock: number | undefined;
    try {
      if (!isUndelivered(folder)) return void removeOrphan(folder);
      lock = tryLock(join(folder, LOCK));
      return lock === undefined ? undefined : new RunSpool(folder, lock, readHeader(folder));
    } catch (error) {
      if (lock !== undefined) closeSync(lock);
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  /** Writes all of the record, or none of it and throws. */
  append(record: Buffer, rank: Rank): void {
    const write = (): void => this.segments.append(record);
    if (rank < RANK.vital) write();
    else this.reserve.backing(write, record.length, rank === RANK.notice);
  }

  /** The run as it ended. If its collector died first, it ends when that last wrote. */
  readFinal(): RunRecord {
    const { run } = this.header;
    const file = join(this.folder, FINAL);
    const final = existsSync(file) ? readJson<RunRecord>(file) : undefined;
    if (final) return { ...run, ...final };
    const written = readdirSync(this.folder).map((name) => statSync(join(this.folder, name)).mtimeMs);
    const finishedMs = written.reduce((latest, time) => Math.max(latest, time), Date.parse(run.started_at));
    return { ...run, finished_at: new Date(finishedMs).toISOString(), cut_short: true };
  }

  writeFinal(run: RunRecord): void {
    const file = join(this.folder, FINAL);
    try {
      replaceFile(file, JSON.stringify(run));
    } catch (error) {
      if (!isOutOfSpace(error)) throw error;
      const changes = run.changes && { ...run.changes, files: [] };
      const brief = JSON.stringify({
        ...run,
        ...WITHOUT_BULK,
        resources: undefined,
        output_tail: undefined,
        changes,
      });
      this.reserve.backing(() => replaceFile(file, brief), Buffer.byteLength(brief), true);
    }
    this.unsynced.push(FINAL);
  }

  /** Makes the newest segment survive a power cut, with all that is needed to deliver it. */
  sync(): void {
    this.segments.sync();
    for (const name of [...this.unsynced, "."]) syncPath(join(this.folder, name));
    this.unsynced = [];
  }

  release(): void {
    try {
      this.segments.close();
      this.reserve.release();
    } finally {
      closeSync(this.lock);
    }
  }

  /** The header goes first, so that nobody adopts a folder that is half gone. */
  remove(): void {
    try {
      rmSync(join(this.folder, HEADER), { force: true });
      rmSync(this.folder, { recursive: true, force: true });
    } finally {
      this.release();
    }
  }
}

/** A collector that is killed while it makes or deletes its folder leaves one with no header, and nothing to send. */
function removeOrphan(folder: string): void {
  if (Date.now() - statSync(folder).mtimeMs < ORPHAN_AGE_MS) return;
  const lock = tryLock(join(folder, LOCK));
  if (lock === undefined) return;
  try {
    if (!isUndelivered(folder)) rmSync(folder, { recursive: true, force: true });
  } finally {
    closeSync(lock);
  }
}

function readHeader(folder: string): Header {
  const header = readJson<Header>(join(folder, HEADER));
  if (typeof header?.version === "number" && header.version > FORMAT_VERSION) {
    throw new Error(`it has format ${header.version}, which needs a newer sandbox-audit`);
  }
  if (header?.version === FORMAT_VERSION && typeof header.url === "string" && header.run?.id) return header;
  throw new Error(`its ${HEADER} is damaged, so it was moved to ${moveAside(dirname(folder), folder)}`);
}
