import { randomUUID } from "node:crypto";
import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { RunRecord } from "@/lib/events/types";
import { codeOf } from "../errors";
import { tryLock } from "./lock";
import { Segments } from "./segments";

const FORMAT_VERSION = 1;
const RUN_PREFIX = "run-";
const LOCK = "lock";
const HEADER = "run.json";
const FINAL = "final.json";
const SET_ASIDE = "set-aside";

interface Header {
  version: number;
  /** The console that the run reports to. */
  url: string;
  run: RunRecord;
}

/** One run's folder in the spool, locked for as long as this object is open. */
export class RunSpool {
  readonly segments: Segments;
  private unsynced = [HEADER, ".."];

  private constructor(
    readonly folder: string,
    private readonly lock: number,
    readonly header: Header,
  ) {
    this.segments = new Segments(folder);
  }

  static create(spoolFolder: string, url: string, run: RunRecord): RunSpool {
    mkdirSync(spoolFolder, { recursive: true, mode: 0o700 });
    chmodSync(spoolFolder, 0o700);
    const folder = mkdtempSync(join(spoolFolder, `${RUN_PREFIX}${Date.now()}-`));
    let lock: number | undefined;
    try {
      // Others leave a folder alone until it has a header, so the lock must come first.
      lock = tryLock(join(folder, LOCK));
      if (lock === undefined) throw new Error(`${folder} is locked`);
      const header = { version: FORMAT_VERSION, url, run };
      writeFileSync(join(folder, HEADER), JSON.stringify(header), { mode: 0o600 });
      return new RunSpool(folder, lock, header);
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
      lock = existsSync(join(folder, HEADER)) ? tryLock(join(folder, LOCK)) : undefined;
      return lock === undefined ? undefined : new RunSpool(folder, lock, readHeader(folder));
    } catch (error) {
      if (lock !== undefined) closeSync(lock);
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
  }

  /** Undefined when the collector died before the run ended. */
  readFinal(): RunRecord | undefined {
    const file = join(this.folder, FINAL);
    return existsSync(file) ? parseJson<RunRecord>(file) : undefined;
  }

  writeFinal(run: RunRecord): void {
    writeFileSync(join(this.folder, FINAL), JSON.stringify(run), { mode: 0o600 });
    this.unsynced.push(FINAL);
  }

  /** Makes the newest segment survive a power cut, with all that is needed to deliver it. */
  sync(): void {
    this.segments.sync();
    for (const name of [...this.unsynced, "."]) syncPath(join(this.folder, name));
    this.unsynced = [];
  }

  release(): void {
    this.segments.close();
    closeSync(this.lock);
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

/** Oldest first. */
export function listRunFolders(spoolFolder: string): string[] {
  if (!existsSync(spoolFolder)) return [];
  const names = readdirSync(spoolFolder).filter((name) => name.startsWith(RUN_PREFIX));
  return names.sort().map((name) => join(spoolFolder, name));
}

/** Keeps what can never be delivered, for a person to look at. Returns its path. */
export function setAside(spoolFolder: string, runId: string, extension: string, content: Buffer): string {
  const file = setAsidePath(
    spoolFolder,
    `${encodeURIComponent(runId)}-${randomUUID().slice(0, 8)}.${extension}`,
  );
  writeFileSync(file, content, { mode: 0o600 });
  syncPath(file);
  return file;
}

function setAsidePath(spoolFolder: string, name: string): string {
  mkdirSync(join(spoolFolder, SET_ASIDE), { recursive: true, mode: 0o700 });
  return join(spoolFolder, SET_ASIDE, name);
}

function readHeader(folder: string): Header {
  const { version, url, run } = parseJson<Partial<Header>>(join(folder, HEADER)) ?? {};
  if (typeof version === "number" && version > FORMAT_VERSION) {
    throw new Error(`it has format ${version}, which needs a newer sandbox-audit`);
  }
  if (version === FORMAT_VERSION && typeof url === "string" && run?.id) return { version, url, run };
  const kept = setAsidePath(dirname(folder), basename(folder));
  renameSync(folder, kept);
  throw new Error(`its ${HEADER} is damaged, so it was moved to ${kept}`);
}

/** Undefined when the file is torn. */
function parseJson<T>(file: string): T | undefined {
  const text = readFileSync(file, "utf8");
  try {
    return JSON.parse(text) as T;
  } catch {
    return undefined;
  }
}

function syncPath(path: string): void {
  const fd = openSync(path, "r");
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
