import { setImmediate as yieldToLoop } from "node:timers/promises";
import type { WorkOptions } from "./types";

const SLICE_MS = 20;

/** File calls are made synchronously, which is several times faster, in slices that let timers and signals through. */
export class Pace {
  private progress = { step: "", files: 0, bytes: 0 };
  private dueAt = performance.now() + SLICE_MS;

  constructor(private readonly options: WorkOptions = {}) {}

  begin(step: string): void {
    this.options.signal?.throwIfAborted();
    this.progress = { step, files: 0, bytes: 0 };
  }

  /** True when it is time to `rest`. */
  add(files: number, bytes = 0): boolean {
    this.progress.files += files;
    this.progress.bytes += bytes;
    return performance.now() >= this.dueAt;
  }

  async rest(): Promise<void> {
    this.options.onProgress?.({ ...this.progress });
    await yieldToLoop();
    this.options.signal?.throwIfAborted();
    this.dueAt = performance.now() + SLICE_MS;
  }
}
