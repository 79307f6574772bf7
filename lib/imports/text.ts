import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { encodingOf } from "@/lib/policy/decode";
import { UnreadableFile } from "./error";

type Bytes = AsyncIterable<Uint8Array>;

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const CHUNK_BYTES = 2 ** 16;

/** The same bytes, with at least two in the first chunk: enough to tell gzip and UTF-16. */
async function* withWholeStart(bytes: Bytes): AsyncGenerator<Uint8Array> {
  let start: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of bytes) {
    if (!start) yield chunk;
    else if ((start = Buffer.concat([start, chunk])).length >= GZIP_MAGIC.length) {
      yield start;
      start = undefined;
    }
  }
  if (start?.length) yield start;
}

async function* unzipped(bytes: Bytes): AsyncGenerator<Uint8Array> {
  const rest = withWholeStart(bytes);
  const { value: first } = await rest.next();
  if (!first) return;
  const all = (async function* () {
    yield first;
    yield* rest;
  })();
  if (!GZIP_MAGIC.equals(first.subarray(0, GZIP_MAGIC.length))) return yield* all;
  try {
    // A failure on either side reaches this reader.
    yield* pipeline(all, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  } catch (error) {
    if (!(error instanceof Error && "code" in error && String(error.code).startsWith("Z_"))) throw error;
    throw new UnreadableFile(
      `The gzip data is damaged or cut short (${error.message}). To import what is intact, unzip it first.`,
    );
  }
}

/** A file's text in pieces, with `\n` for every line end. It may be gzip, and UTF-8 or UTF-16. */
export async function* textOf(bytes: Bytes, maxBytes = Infinity): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  let size = 0;
  let endedInReturn = false;
  for await (const chunk of withWholeStart(unzipped(bytes))) {
    if ((size += chunk.length) > maxBytes)
      throw new UnreadableFile(`The file is over the limit of ${maxBytes} bytes once it is unzipped.`);
    decoder ??= new TextDecoder(encodingOf(chunk));
    const text = decoder.decode(chunk, { stream: true });
    if (text === "") continue;
    yield (endedInReturn ? text.replace(/^\n/, "") : text).replace(/\r\n?/g, "\n");
    endedInReturn = text.endsWith("\r");
  }
  if (decoder) yield decoder.decode();
}
