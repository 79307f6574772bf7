import { closeSync, openSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "@/lib/node/system/errors";
import { allocate } from "../linux/file-calls";
import { RESERVE } from "./layout";

const BLOCK_BYTES = 4096;
const RESERVE_BYTES = 192 * 1024;
/** The part of the reserve that is only for the run's final records: its losses, and how it ended. */
const LAST_WORDS_BYTES = 64 * 1024;

export function isOutOfSpace(error: unknown): boolean {
  return codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT";
}

/** Disk space that a run claims at its start, so that a job cannot hide a violation by filling the disk first. */
export class Reserve {
  private readonly file: string;
  private bytes = 0;

  constructor(folder: string) {
    this.file = join(folder, RESERVE);
  }

  /** On a disk that is full already, the run does without. */
  claim(): void {
    try {
      const fd = openSync(this.file, "wx", 0o600);
      try {
        allocate(fd, RESERVE_BYTES);
        this.bytes = RESERVE_BYTES;
      } finally {
        closeSync(fd);
      }
    } catch (error) {
      if (!isOutOfSpace(error)) throw error;
    }
  }

  /** Tries `write`, and on a full disk tries again with `bytes` given back. */
  backing(write: () => void, bytes: number, isLastWord: boolean): void {
    try {
      return write();
    } catch (error) {
      const left = this.bytes - (Math.ceil(bytes / BLOCK_BYTES) + 1) * BLOCK_BYTES;
      if (!isOutOfSpace(error) || left < (isLastWord ? 0 : LAST_WORDS_BYTES)) throw error;
      truncateSync(this.file, left);
      this.bytes = left;
    }
    write();
  }

  release(): void {
    this.bytes = 0;
    rmSync(this.file, { force: true });
  }
}
