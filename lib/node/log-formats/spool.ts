import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { deflateRawSync, inflateRawSync } from "node:zlib";

const BLOCK_LENGTH = 2 ** 18;

/** Lines kept on disk, to be read again in either order. Its file has no name, so no crash leaves it behind. */
export class Spool {
  private readonly file: number;
  private readonly blocks: { offset: number; size: number }[] = [];
  private size = 0;
  private pending: string[] = [];
  private pendingLength = 0;

  constructor() {
    const path = join(tmpdir(), `sandbox-audit-import-${randomUUID()}`);
    this.file = openSync(path, "wx+", 0o600);
    unlinkSync(path);
  }

  add(line: string): void {
    this.pending.push(line);
    if ((this.pendingLength += line.length) >= BLOCK_LENGTH) this.writeBlock();
  }

  *lines(backwards = false): Generator<string> {
    this.writeBlock();
    for (const { offset, size } of backwards ? this.blocks.toReversed() : this.blocks) {
      const block = Buffer.alloc(size);
      readSync(this.file, block, 0, size, offset);
      const lines = inflateRawSync(block).toString().split("\n");
      yield* backwards ? lines.reverse() : lines;
    }
  }

  close(): void {
    closeSync(this.file);
  }

  private writeBlock(): void {
    if (this.pending.length === 0) return;
    const block = deflateRawSync(this.pending.join("\n"), { level: 1 });
    writeFileSync(this.file, block);
    this.blocks.push({ offset: this.size, size: block.length });
    this.size += block.length;
    [this.pending, this.pendingLength] = [[], 0];
  }
}
