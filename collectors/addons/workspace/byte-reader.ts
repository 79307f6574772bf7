const NEWLINE = 0x0a;

/** Takes lines and runs of bytes from a stream, in flat memory. */
export class ByteReader {
  private rest: Buffer = Buffer.alloc(0);

  constructor(private readonly source: AsyncIterator<Buffer>) {}

  async isAtEnd(): Promise<boolean> {
    while (this.rest.length === 0) {
      const next = await this.source.next();
      if (next.done) return true;
      this.rest = next.value;
    }
    return false;
  }

  /** Undefined when none ends within `maxBytes`. */
  async line(maxBytes: number): Promise<string | undefined> {
    const parts: Buffer[] = [];
    for (let length = 0; length <= maxBytes && !(await this.isAtEnd());) {
      const end = this.rest.indexOf(NEWLINE);
      length += this.rest.length;
      parts.push(this.take(end < 0 ? Infinity : end + 1));
      if (end >= 0) return Buffer.concat(parts).toString();
    }
    return undefined;
  }

  /** Fewer than `count` if the stream ends. */
  async *bytes(count: number): AsyncGenerator<Buffer> {
    for (let left = count; left > 0 && !(await this.isAtEnd());) {
      const part = this.take(left);
      left -= part.length;
      yield part;
    }
  }

  private take(most: number): Buffer {
    const part = this.rest.subarray(0, most);
    this.rest = this.rest.subarray(part.length);
    return part;
  }
}
