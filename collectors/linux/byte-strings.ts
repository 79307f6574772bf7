// Paths and arguments are bytes. A byte that is not UTF-8 is carried in a string as the lone
// surrogate 0xDC00 + byte, so that it can be compared, and turned back, without loss.

const ESCAPED_BYTE = /(?<![\ud800-\udbff])[\udc80-\udcff]/;
const ESCAPED_BYTES = new RegExp(`(${ESCAPED_BYTE.source})`, "g");
const ESCAPE_BASE = 0xdc00;

export function decodeBytes(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString("utf8", start, end);
  if (!text.includes("\ufffd")) return text;
  let decoded = "";
  for (let at = start; at < end;) {
    const lead = bytes.readUInt8(at);
    const length = lead < 0xc0 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    const sequence = bytes.subarray(at, Math.min(at + length, end));
    const character = sequence.toString();
    const isValid = sequence.equals(Buffer.from(character));
    decoded += isValid ? character : String.fromCharCode(ESCAPE_BASE + lead);
    at += isValid ? length : 1;
  }
  return decoded;
}

/** For a name that `node:fs` gave as latin1, which keeps every byte and costs far less than a Buffer. */
export function decodeLatin1(name: string): string {
  return /[\x80-\xff]/.test(name) ? decodeBytes(Buffer.from(name, "latin1")) : name;
}

export function hasRawBytes(text: string): boolean {
  return ESCAPED_BYTE.test(text);
}

export function encodeBytes(text: string): Buffer {
  if (!hasRawBytes(text)) return Buffer.from(text);
  const parts = text.split(ESCAPED_BYTES);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** A path as `node:fs` takes it. Nearly every path is plain text, which needs no copy. */
export function fsPath(path: string): string | Buffer {
  return hasRawBytes(path) ? encodeBytes(path) : path;
}

export function cString(text: string): Buffer {
  return encodeBytes(`${text}\0`);
}

/** Valid Unicode for a record, with each raw byte spelt `\xNN`. */
export function spellRawBytes(text: string): string {
  if (!hasRawBytes(text)) return text;
  return text.replace(ESCAPED_BYTES, (byte) => `\\x${(byte.charCodeAt(0) - ESCAPE_BASE).toString(16)}`);
}
