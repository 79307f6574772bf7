import { createHash } from "node:crypto";

/** A record is one line, `CHECKSUM COUNT EVENT,EVENT,...`, so damage costs only the lines that it touches. */
export interface SpoolRecord {
  count: number;
  /** Ready to go between the brackets of a JSON array. */
  events: Buffer;
}

const CHECKSUM_LENGTH = 16;
const MAX_EVENTS = 500;
const TARGET_LENGTH = 64 * 1024;
const SPACE = 0x20;
export const NEWLINE = 0x0a;

/** Splits events into groups that each make one record. */
export function* groupEvents(lines: string[]): Generator<string[]> {
  let group: string[] = [];
  let length = 0;
  for (const line of lines) {
    if (group.length === MAX_EVENTS || (length > 0 && length + line.length > TARGET_LENGTH)) {
      yield group;
      group = [];
      length = 0;
    }
    group.push(line.trimEnd());
    length += line.length;
  }
  if (group.length > 0) yield group;
}

export function encodeRecord(group: string[]): Buffer {
  const record = Buffer.from(`${" ".repeat(CHECKSUM_LENGTH)} ${group.length} ${group.join(",")}\n`);
  record.write(checksumOf(record.subarray(CHECKSUM_LENGTH + 1, -1)));
  return record;
}

/** Takes a line without its newline. Undefined when it is damaged. */
export function decodeRecord(line: Buffer): SpoolRecord | undefined {
  const content = line.subarray(CHECKSUM_LENGTH + 1);
  if (line.toString("latin1", 0, CHECKSUM_LENGTH) !== checksumOf(content)) return undefined;
  const countEnd = content.indexOf(SPACE);
  return { count: Number(content.toString("latin1", 0, countEnd)), events: content.subarray(countEnd + 1) };
}

function checksumOf(content: Buffer): string {
  return createHash("sha256").update(content).digest("hex").slice(0, CHECKSUM_LENGTH);
}
