import { closeSync, fstatSync, ftruncateSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { codeOf, messageOf, UserError } from "@/lib/node/system/errors";
import { writeAll } from "@/lib/node/system/output";
import { linkStatus } from "../linux/origin";
import { isLedOutOf, realPath } from "../linux/second-names";

const CAUSES: Record<string, string> = {
  ENOENT: "its folder does not exist",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};
const STANDARD_STREAMS: Record<string, number> = { "/dev/stdout": 1, "/dev/stderr": 2 };

/** A file that the collector writes about a run. It is opened before the job starts, which may share its folder. */
export class RecordFile {
  private readonly descriptor: number;
  private readonly stream: number | undefined;
  private written = 0;
  /** Undefined for a pipe, a terminal or a standard stream. */
  readonly path: string | undefined;

  constructor(name: string, purpose: string, scratch = ".") {
    this.stream = STANDARD_STREAMS[name];
    const path = resolve(name);
    const isLink = linkStatus(path)?.isSymbolicLink() || isLedOutOf(realPath(resolve(scratch)), path);
    if (isLink && !/^\/(dev|proc)\//.test(path)) {
      throw new UserError(
        `The ${purpose} ${name} is reached through a link, which a job could have planted. Give its real path.`,
      );
    }
    try {
      this.descriptor = this.stream ?? openSync(name, "w");
    } catch (error) {
      throw new UserError(
        `Cannot write the ${purpose} ${name}: ${CAUSES[codeOf(error) ?? ""] ?? messageOf(error)}.`,
      );
    }
    const isFile = this.stream === undefined && fstatSync(this.descriptor).isFile();
    this.path = isFile ? realPath(path) : undefined;
  }

  append(text: string): void {
    writeAll(this.descriptor, text);
    this.written += Buffer.byteLength(text);
  }

  /** Makes this the whole content, even if something else has taken the file's place. */
  replace(text: string): void {
    if (this.path === undefined) return this.append(text);
    if (this.isInPlace()) {
      ftruncateSync(this.descriptor);
      writeSync(this.descriptor, text, 0);
    } else {
      rmSync(this.path, { force: true });
      writeFileSync(this.path, text, { flag: "wx" });
    }
  }

  /** Whether the file is still in place, and holds exactly as many bytes as were appended. */
  get isIntact(): boolean {
    return this.path === undefined || (this.isInPlace() && fstatSync(this.descriptor).size === this.written);
  }

  close(): void {
    if (this.stream === undefined) closeSync(this.descriptor);
  }

  private isInPlace(): boolean {
    return linkStatus(this.path ?? "")?.ino === fstatSync(this.descriptor).ino;
  }
}
