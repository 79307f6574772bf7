import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { UnreadableFile } from "./error";

export type Bytes = AsyncIterable<Uint8Array>;

/** One block of a tar archive, whose mark lies further in than any other. */
const START_BYTES = 512;
const CHUNK_BYTES = 2 ** 16;

/* eslint-disable no-control-regex */
const GZIP = /^\x1f\x8b/;
/** The oldest form has no mark, and shows by its header's checksum field. */
const TAR = /^.{257}ustar(\0| {2}\0)|^.{148}[0-7 ]{6}\0 /s;
/** Unsupported archives. Parts of them can look like text, so reading on would import some events and lose others. */
const REFUSED: [RegExp, string][] = [
  [/^PK(\x03\x04|\x05\x06|\x07\x08)/, "a zip archive"],
  [/^7z\xbc\xaf\x27\x1c/, "a 7z archive"],
  [/^Rar!\x1a\x07/, "a RAR archive"],
  [/^!<arch>\n/, "an ar archive"],
  [/^(07070[127][\dA-Fa-f]{64}|\xc7\x71|\x71\xc7)/, "a cpio archive"],
  [/^MSCF\0{4}/, "a cabinet archive"],
  [/^BZh[1-9](1AY&SY|\x17rE8P)/, "compressed with bzip2"],
  [/^\xfd7zXZ\0/, "compressed with xz"],
  [/^\x28\xb5\x2f\xfd/, "compressed with zstd"],
  [/^\x04\x22\x4d\x18/, "compressed with lz4"],
  [/^LZIP\x01/, "compressed with lzip"],
  [/^\x1f\x9d/, "compressed with compress (.Z)"],
  [GZIP, "compressed with gzip twice"],
];
/* eslint-enable no-control-regex */

/** The first bytes, one to a character, and then all the bytes again with those in the first chunk. */
export async function peek(bytes: Bytes): Promise<{ start: string; all: Bytes; close(): Promise<unknown> }> {
  const rest = (async function* () {
    yield* bytes;
  })();
  let first = Buffer.alloc(0);
  while (first.length < START_BYTES) {
    const { done, value } = await rest.next();
    if (done) break;
    first = Buffer.concat([first, value]);
  }
  const all = (async function* () {
    try {
      if (first.length > 0) yield first;
      yield* rest;
    } finally {
      await rest.return();
    }
  })();
  return { start: first.toString("latin1", 0, START_BYTES), all, close: () => rest.return() };
}

async function* unzipped(bytes: Bytes): Bytes {
  try {
    // A failure on either side reaches this reader.
    yield* pipeline(bytes, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  } catch (error) {
    if (!(error instanceof Error && "code" in error && String(error.code).startsWith("Z_"))) throw error;
    throw new UnreadableFile(
      `The gzip data is damaged or cut short (${error.message}). To import what is intact, unzip it first.`,
    );
  }
}

async function* limited(bytes: Bytes, maxBytes: number): Bytes {
  let size = 0;
  for await (const chunk of bytes) {
    if ((size += chunk.length) > maxBytes)
      throw new UnreadableFile(`The file is over the limit of ${maxBytes} bytes once it is unzipped.`);
    yield chunk;
  }
}

/** Takes gzip off a file, and tells a tar archive from text. Any other packing is refused by its name. */
export async function unpack(bytes: Bytes, maxBytes = Infinity): Promise<{ isTar: boolean; content: Bytes }> {
  const outer = await peek(bytes);
  const { start, all, close } = await peek(
    limited(GZIP.test(outer.start) ? unzipped(outer.all) : outer.all, maxBytes),
  );
  const packing = REFUSED.find(([mark]) => mark.test(start))?.[1];
  if (!packing) return { isTar: TAR.test(start), content: all };
  await close();
  throw new UnreadableFile(`The file is ${packing}. Unpack it, and import the logs inside.`);
}
