// The invariant: a hold ends only when the console has stored that very stop and a person has released it.
//
// A stop is a file that holds all that the console needs to open a task: the run's record and its violation.
// Only one thing deletes it, which is the console answering `active` to the posting of that file.
import {
  closeSync,
  existsSync,
  fdatasyncSync,
  ftruncateSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { AnalysisStatus, AuditEvent } from "@/lib/events/types";
import { printable } from "@/lib/node/net/console-client";
import { codeOf } from "@/lib/node/system/errors";
import { replaceFile, syncPath } from "@/lib/node/system/files";
import { tryLock } from "@/lib/node/system/lock";
import type { RunRecord } from "@/lib/policy/run-record";
import { allocate } from "../linux/file-calls";
import { ingestBody, postBatch } from "./client";
import type { ConsoleConfig } from "./config";
import { digestOf, type Owner } from "./identity";
import { isOutOfSpace } from "./reserve";

const FORMAT_VERSION = 1;
/** Room for the violation, beside the run's record. */
const EVENT_BYTES = 64 * 1024;
/** Ends the name of a stop that the console is known to have. */
const STORED = ".stored";
/** Ends the name of the room for a stop, while the job runs. */
const SLOT = ".slot";

interface StopRecord extends Owner {
  version: number;
  run: RunRecord;
  event: AuditEvent;
}

/** Inside the spool, which jobs can neither read nor write. */
const stopsFolder = (spoolFolder: string): string => join(spoolFolder, "stops");

/** Room for a run's stop, taken before the job starts. Until it is filled it holds zeros, and its collector locks it. */
export class StopSlot {
  private readonly file: string;
  private readonly fd: number;
  private isFilled = false;

  /** Throws when there is no room. */
  constructor(
    spoolFolder: string,
    private readonly owner: Owner,
    private readonly run: RunRecord,
  ) {
    mkdirSync(stopsFolder(spoolFolder), { recursive: true, mode: 0o700 });
    this.file = join(stopsFolder(spoolFolder), `${digestOf(run.analysis_id)}.${run.id}${SLOT}`);
    // Made under another name, since an empty or unlocked file would be taken for what a dead collector left.
    const draft = join(dirname(this.file), `.${run.id}`);
    const fd = tryLock(draft, { flags: "w" });
    if (fd === undefined) throw new Error(`${draft} is locked`);
    try {
      allocate(fd, Buffer.byteLength(JSON.stringify({ ...owner, run })) + EVENT_BYTES);
      renameSync(draft, this.file);
    } catch (error) {
      closeSync(fd);
      rmSync(draft, { force: true });
      throw error;
    }
    this.fd = fd;
  }

  /** It is on disk when this returns. If `onFailure` is called, the file's name still holds the analysis. */
  fill(event: AuditEvent, onFailure: (error: unknown) => void): Stop {
    const record: StopRecord = { version: FORMAT_VERSION, ...this.owner, run: this.run, event };
    const stop = new Stop(this.file, record);
    this.isFilled = true;
    try {
      stop.rename("");
    } catch {
      // A full disk may have no room for the name. A slot that holds more than zeros is a stop too.
    }
    try {
      this.write(record);
      for (const folder of [dirname(this.file), dirname(dirname(this.file))]) syncPath(folder);
    } catch (error) {
      onFailure(error);
    }
    return stop;
  }

  private write(record: StopRecord): void {
    const bytes = Buffer.from(JSON.stringify(record));
    try {
      for (let done = 0; done < bytes.length;)
        done += writeSync(this.fd, bytes, done, bytes.length - done, done);
    } catch (error) {
      // Only an outsize detail needs more than the room that was taken.
      if (!isOutOfSpace(error) || !record.event.raw_detail) throw error;
      return this.write({ ...record, event: { ...record.event, raw_detail: undefined } });
    }
    ftruncateSync(this.fd, bytes.length);
    fdatasyncSync(this.fd);
  }

  close(): void {
    if (!this.isFilled) rmSync(this.file, { force: true });
    closeSync(this.fd);
  }
}

/** A job that was stopped on this machine, and has not been seen to be released. */
export class Stop {
  /** `record` is undefined if the file is damaged or in a newer format. Its analysis is still held. */
  constructor(
    public file: string,
    readonly record: StopRecord | undefined,
  ) {}

  get isStored(): boolean {
    return this.file.endsWith(STORED);
  }

  get analysisDigest(): string {
    return basename(this.file).split(".")[0] ?? "";
  }

  /** Posts it, which changes nothing if the console has it already, and gives the analysis's status. */
  async present(config: ConsoleConfig, owner: Owner, signal?: AbortSignal): Promise<AnalysisStatus> {
    const { record } = this;
    if (!record) throw new Error(`${this.file} cannot be read`);
    const body = ingestBody(record.run, [Buffer.from(JSON.stringify(record.event))]);
    const { rejected, analysis_status: status } = await postBatch(config, body, { signal });
    if (rejected[0]) throw new Error(`The console rejected the stop: ${printable(rejected[0].message)}`);
    try {
      if (status === "active") rmSync(this.file, { force: true });
      else this.markStored({ ...record, ...owner });
    } catch {
      // On a full disk, or when another collector was quicker. At worst it is posted again.
    }
    return status;
  }

  rename(ending: string): void {
    const file = this.file.replace(/\.(slot|stored)$/, "") + ending;
    renameSync(this.file, file);
    this.file = file;
  }

  private markStored(record: StopRecord): void {
    const isAnothers = record.console_id !== this.record?.console_id;
    if (isAnothers && existsSync(this.file)) replaceFile(this.file, JSON.stringify(record), { flush: true });
    if (!this.isStored) this.rename(STORED);
  }
}

/** Undefined for a slot that has not been filled. One whose collector has died is removed. */
function readStop(file: string): Stop | undefined {
  const bytes = readFileSync(file);
  if (file.endsWith(SLOT) && bytes.equals(Buffer.alloc(bytes.length))) {
    const lock = tryLock(file, { flags: "r" });
    // Its collector may have filled it and ended since it was read.
    const isAbandoned = lock !== undefined && readFileSync(file).equals(bytes);
    if (isAbandoned) rmSync(file, { force: true });
    if (lock !== undefined) closeSync(lock);
    return lock === undefined || isAbandoned ? undefined : readStop(file);
  }
  try {
    // Zeros follow the record until its collector has cut them off.
    const record = JSON.parse(
      bytes.toString("utf8", 0, bytes.includes(0) ? bytes.indexOf(0) : undefined),
    ) as StopRecord;
    return new Stop(
      file,
      record.version === FORMAT_VERSION && record.run.id && record.event.seq ? record : undefined,
    );
  } catch {
    return new Stop(file, undefined);
  }
}

export interface StopChoice {
  analysisId?: string;
  /** Picks by the file's name alone, so that the others are not read. */
  where?(stop: Pick<Stop, "file" | "isStored" | "analysisDigest">): boolean;
}

export function listStops(spoolFolder: string, { analysisId, where = () => true }: StopChoice = {}): Stop[] {
  const folder = stopsFolder(spoolFolder);
  const prefix = analysisId === undefined ? "" : digestOf(analysisId);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  const files = names
    .filter((name) => name.startsWith(prefix) && /^[^.]+\.[^.]+(\.slot|\.stored)?$/.test(name))
    .map((name) => join(folder, name));
  const read = (file: string): Stop[] => {
    try {
      return [readStop(file) ?? []].flat();
    } catch (error) {
      // Another collector has filled it, or has seen it stored or released.
      const next = file.endsWith(SLOT) ? file.slice(0, -SLOT.length) : file + STORED;
      if (codeOf(error) === "ENOENT") return file.endsWith(STORED) ? [] : read(next);
      throw error;
    }
  };
  return files.filter((file) => where(new Stop(file, undefined))).flatMap(read);
}
