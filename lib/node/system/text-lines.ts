import { createReadStream } from "node:fs";
import { encodingOf } from "@/lib/policy/parse/decode";
import { UserError, whyUnreadable } from "./errors";

/** Marks bytes that are not text with a NUL, since a job may really have a U+FFFD in a file's name. */
function decoderFor(encoding: string): (chunk: Buffer) => string {
  const [strict, lenient] = [new TextDecoder(encoding, { fatal: true }), new TextDecoder(encoding)];
  return (chunk) => {
    const text = lenient.decode(chunk, { stream: true });
    try {
      return strict.decode(chunk, { stream: true });
    } catch {
      return text.replaceAll("\uFFFD", "\0");
    }
  };
}

/** UTF-8 or UTF-16, with any line ends. A line that outgrows the limit is given up at that point. */
export async function* readLines(file: string, maxLength: number): AsyncGenerator<string> {
  const stream = file === "-" || file === "/dev/stdin" ? process.stdin : createReadStream(file);
  let decode: ((chunk: Buffer) => string) | undefined;
  let rest = "";
  /** A carriage return that may be half of a line end. */
  let held = "";
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      decode ??= decoderFor(encodingOf(chunk));
      // Only what is new is searched, or a long line would take quadratic time.
      const lines = (held + decode(chunk)).split(/\r\n|\r(?!$)|\n/);
      held = lines.at(-1)?.endsWith("\r") ? "\r" : "";
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      if (held) rest = rest.slice(0, -1);
      yield* lines;
      if (rest.length > maxLength) break;
    }
  } catch (error) {
    throw new UserError(`The file ${file} ${whyUnreadable(error)}.`);
  }
  yield rest;
}
