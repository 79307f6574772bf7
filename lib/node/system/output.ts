import { write, writeSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { visible } from "@/lib/text/visible";
import { codeOf } from "./errors";

const STDERR = 2;
const FULL_PIPE_PAUSE_MS = 5;

/** Writes it all, also to a pipe that the job has made non-blocking. */
export function writeAll(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(descriptor, bytes, written);
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_PAUSE_MS);
    }
  }
}

/** Like `writeAll`, but without blocking this thread on a slow reader. */
export async function writeAllLater(descriptor: number, bytes: Buffer): Promise<void> {
  for (let written = 0; written < bytes.length;) {
    try {
      written += (await promisify(write)(descriptor, bytes, written)).bytesWritten;
    } catch (error) {
      if (codeOf(error) !== "EAGAIN") throw error;
      await pause(FULL_PIPE_PAUSE_MS);
    }
  }
}

/** One line on stderr. `process.stderr` is avoided: opening it changes the flags of a pipe that the job shares. */
export function tell(line: string): void {
  try {
    writeAll(STDERR, `sandbox-audit: ${visible(line)}\n`);
  } catch {
    // With stderr closed there is nobody to tell, and the run's records still stand.
  }
}
