// Replaces a secret in a reply with as many asterisks, so that lengths and frames stay right.
import type { IncomingMessage } from "node:http";
import { Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";

const DECODERS = new Map<string, () => Transform>([
  ["gzip", createUnzip],
  ["x-gzip", createUnzip],
  ["deflate", createUnzip],
  ["br", createBrotliDecompress],
]);

/** For a server that compresses though it was asked not to. Throws if the body could not be searched. */
export function decodersFor({ headers, statusCode }: IncomingMessage): Transform[] {
  if (statusCode === 204 || statusCode === 304 || headers["content-length"] === "0") return [];
  const codings = `${headers["content-encoding"] ?? ""},${headers["transfer-encoding"] ?? ""}`
    .toLowerCase()
    .split(/[\s,]+/);
  return codings
    .filter((coding) => !/^(identity|chunked|none|utf-?8|)$/.test(coding))
    .map((coding) => {
      const make = DECODERS.get(coding);
      if (!make) throw new Error("its reply has an encoding in which a credential cannot be masked");
      return make();
    })
    .reverse();
}

/** The part of the base64 that depends on the value alone, at each of the three places where it can start. */
function inBase64(value: string): string[] {
  return [0, 1, 2].map((offset) =>
    btoa(" ".repeat(offset) + value).slice(
      Math.ceil((offset * 4) / 3),
      Math.floor(((offset + value.length) * 4) / 3),
    ),
  );
}

function spellingsOf(value: string): string[] {
  const inJson = JSON.stringify(value).slice(1, -1);
  const encoded = inBase64(value);
  const forUrls = encoded.map((each) => each.replaceAll("+", "-").replaceAll("/", "_"));
  return [value, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(value), ...encoded, ...forUrls];
}

/** Follows a server's WebSocket frames. The function says whether a piece ends where a frame does. */
function frameEnds(): (piece: Buffer) => boolean {
  let header: number[] = [];
  let remaining = 0;
  return (piece) => {
    for (let at = 0; at < piece.length;) {
      const skipped = Math.min(remaining, piece.length - at);
      [at, remaining] = [at + skipped, remaining - skipped];
      if (at === piece.length) break;
      header.push(piece.readUInt8(at++));
      const [, second = 0, ...longer] = header;
      const length = second & 0x7f;
      if (header.length < 2 + (length === 126 ? 2 : length === 127 ? 8 : 0)) continue;
      remaining = length < 126 ? length : longer.reduce((sum, byte) => sum * 256 + byte, 0);
      header = [];
    }
    return remaining === 0;
  };
}

export class Masking {
  private readonly spellings: Buffer[];

  constructor(values: string[]) {
    this.spellings = [...new Set(values.flatMap(spellingsOf))].map((each) => Buffer.from(each));
  }

  inText(text: string): string {
    return this.overwrite(Buffer.from(text, "latin1")).toString("latin1");
  }

  inBody(): Transform {
    return this.inStream(() => false);
  }

  /** A client waits for the whole of a frame, so nothing is held back at the end of one. */
  inFrames(): Transform {
    return this.inStream(frameEnds());
  }

  /** Only bytes that could be the start of a secret wait for the next piece, so a stream of events is not delayed. */
  private inStream(isComplete: (piece: Buffer) => boolean): Transform {
    let held: Buffer = Buffer.alloc(0);
    return new Transform({
      transform: (piece: Buffer, _, done) => {
        const mayFlush = isComplete(piece);
        const bytes = this.overwrite(held.length > 0 ? Buffer.concat([held, piece]) : piece);
        const end = mayFlush ? bytes.length : this.startOfPartial(bytes);
        held = bytes.subarray(end);
        done(null, end > 0 ? bytes.subarray(0, end) : undefined);
      },
      flush: (done) => done(null, held.length > 0 ? held : undefined),
    });
  }

  private overwrite(bytes: Buffer): Buffer {
    for (const spelling of this.spellings)
      for (let at = bytes.indexOf(spelling); at >= 0; at = bytes.indexOf(spelling, at))
        bytes.fill("*", at, (at += spelling.length));
    return bytes;
  }

  private startOfPartial(bytes: Buffer): number {
    let start = bytes.length;
    for (const spelling of this.spellings) {
      for (let at = Math.max(0, bytes.length - spelling.length + 1); at < start; at++)
        if (bytes[at] === spelling[0] && bytes.compare(spelling, 0, bytes.length - at, at) === 0) start = at;
    }
    return start;
  }
}
