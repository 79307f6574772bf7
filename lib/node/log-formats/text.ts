import { encodingOf } from "@/lib/policy/parse/decode";
import { peek, type Bytes } from "./unpack";

/** UTF-8 or UTF-16 as text in pieces, with `\n` for every line end. */
export async function* textOf(bytes: Bytes): AsyncGenerator<string> {
  const { start, all } = await peek(bytes);
  const decoder = new TextDecoder(encodingOf(Buffer.from(start, "latin1")));
  let endedInReturn = false;
  for await (const chunk of all) {
    const text = decoder.decode(chunk, { stream: true });
    if (text === "") continue;
    yield (endedInReturn ? text.replace(/^\n/, "") : text).replace(/\r\n?/g, "\n");
    endedInReturn = text.endsWith("\r");
  }
  yield decoder.decode();
}
