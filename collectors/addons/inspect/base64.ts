import { reveal, type Revealed } from "./reveal";
import { lastFrom, rewrite } from "./spans";

/** The line ends that `base64` and mail put into a long run. */
const WRAP = /\n(?<=[\w+/-]{40}\n)/g;
const RUN = /(?<![\w+/-])[\w+/-]{14,}/g;
/** UTF-8 text, in bytes. Random bytes seldom stay text for so long. */
const TEXT =
  /(?:[\t-\r -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}){10,}/g;
const GROUP = 4;
const BYTES_A_GROUP = 3;

/** All the text that is encoded in another, a piece to a line, so that the rules run over it once. */
export function decodeBase64(source: string): Revealed | undefined {
  const unwrapped = rewrite(source, WRAP, () => "");
  const pieces: { start: number; runAt: number; byteAt: number }[] = [];
  let bytes = "";
  for (const { 0: run, index } of unwrapped.text.matchAll(RUN)) {
    // Most runs are paths and hashes.
    if (!/[A-Z]/.test(run)) continue;
    // A run may begin with something else, or before this window.
    for (let skipped = 0; skipped < GROUP; skipped++) {
      const decoded = Buffer.from(run.slice(skipped), "base64").toString("latin1");
      for (let piece = TEXT.exec(decoded); piece; piece = TEXT.exec(decoded)) {
        pieces.push({ start: bytes.length, runAt: index + skipped, byteAt: piece.index });
        bytes += `${piece[0]}\n`;
      }
    }
  }
  if (pieces.length === 0) return undefined;

  const revealed = reveal(bytes, true);
  const origin = (position: number): number => {
    const byte = revealed.origin(position);
    const { start = 0, runAt = 0, byteAt = 0 } = lastFrom(pieces, byte) ?? {};
    return unwrapped.origin(runAt + Math.floor(((byteAt + byte - start) * GROUP) / BYTES_A_GROUP));
  };
  return { ...revealed, origin };
}
