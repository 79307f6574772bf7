import { createReadStream } from "node:fs";
import { encodingOf } from "@/lib/policy/parse/decode";
import { orUndefined, UserError, whyUnreadable } from "./errors";

type Decoder = Pick<TextDecoder, "decode">;

/** UTF-8 or UTF-16 as text in pieces, with `\n` for every line end. The first chunk decides the encoding. */
export async function* textOf(
  chunks: AsyncIterable<Uint8Array>,
  decoderFor = (encoding: string): Decoder => new TextDecoder(encoding),
): AsyncGenerator<string> {
  let decoder: Decoder | undefined;
  let endedInReturn = false;
  for await (const chunk of chunks) {
    const text = (decoder ??= decoderFor(encodingOf(chunk))).decode(chunk, { stream: true });
    if (text === "") continue;
    yield (endedInReturn ? text.replace(/^\n/, "") : text).replace(/\r\n?/g, "\n");
    endedInReturn = text.endsWith("\r");
  }
  yield decoder?.decode() ?? "";
}

/** Marks invalid bytes with a NUL and not with U+FFFD, which a job may really have in a file's name. */
function markingDecoder(encoding: string): Decoder {
  const [strict, lenient] = [new TextDecoder(encoding, { fatal: true }), new TextDecoder(encoding)];
  return {
    decode(chunk) {
      const text = lenient.decode(chunk, { stream: true });
      return orUndefined(() => strict.decode(chunk, { stream: true })) ?? text.replaceAll("\uFFFD", "\0");
    },
  };
}

/** The lines of a user's file. At a line that outgrows the limit, it gives what it has of that line and stops. */
export async function* readLines(file: string, maxLength: number): AsyncGenerator<string> {
  const stream = file === "-" || file === "/dev/stdin" ? process.stdin : createReadStream(file);
  let rest = "";
  try {
    for await (const text of textOf(stream, markingDecoder)) {
      // Only what is new is searched, or a long line would take quadratic time.
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      yield* lines;
      if (rest.length > maxLength) break;
    }
  } catch (error) {
    throw new UserError(`The file ${file} ${whyUnreadable(error)}.`);
  }
  yield rest;
}

/**
 * For the collector's own channels, which carry UTF-8 with `\n`: the returned function takes each chunk, and gives
 * the lines that end in it. Of an unfinished line it keeps `maxBytes`, so a line with no end cannot fill memory.
 */
export function lineSplitter(maxBytes = Infinity): (chunk: Buffer) => string[] {
  let rest: Buffer = Buffer.alloc(0);
  return (chunk) => {
    const bytes = Buffer.concat([rest, chunk]);
    const lines: string[] = [];
    let start = 0;
    // Each line is decoded separately: a slice of a longer string would keep that whole string in memory.
    for (let end; (end = bytes.indexOf("\n", start)) >= 0; start = end + 1)
      lines.push(bytes.toString("utf8", start, end));
    rest = bytes.subarray(start, start + maxBytes);
    return lines;
  };
}
