import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { createGunzip } from "node:zlib";
import { AppError } from "@/lib/console/base/errors";
import { orUndefined } from "@/lib/node/system/errors";
import {
  anyHeaderSchema,
  FORMAT_VERSION,
  headerSchema,
  markSchema,
  PIECE_BYTES,
  type Header,
  type SequenceValue,
  type TableHeading,
} from "./format";

/** `rows` are lines of JSON, of the last table named. */
export type Piece = Header | TableHeading | SequenceValue | { rows: string[] };
type OnProgress = (fraction: number) => void;

const NEWLINE = 0x0a;
const ROW_START = "[".charCodeAt(0);
const GZIP_MAGIC = 0x1f8b;
/** Above any row that the console accepts. */
const MAX_LINE_BYTES = 2 ** 28;

const NOT_A_BACKUP = "it is not a backup made by `sandbox-audit backup`";
const CUT_SHORT = "it is cut short. Copy it again, or use another backup";
const DAMAGED = "it has been damaged or altered since it was made. Copy it again, or use another backup";

const refusal = (cause: string): AppError => new AppError("invalid", cause);

/** The header comes first. Nothing can be trusted until the last piece has been taken without an error. */
export async function* readBackup(file: string, onProgress?: OnProgress): AsyncGenerator<Piece> {
  const hash = createHash("sha256");
  let state: "header" | "body" | "sealed" = "header";
  let rows: string[] = [];
  let rowBytes = 0;

  for await (const lines of readLines(file, onProgress)) {
    for (const line of lines) {
      if (state === "sealed") throw refusal(DAMAGED);
      const isRow = state === "body" && line[0] === ROW_START;
      if (rows.length > 0 && (!isRow || rowBytes > PIECE_BYTES)) {
        yield { rows };
        [rows, rowBytes] = [[], 0];
      }
      if (isRow) {
        rows.push(line.toString());
        rowBytes += line.length;
      } else if (state === "header") {
        yield parseHeader(line);
        state = "body";
      } else {
        const mark = markSchema.safeParse(orUndefined((): unknown => JSON.parse(line.toString()))).data;
        if (!mark) throw refusal(DAMAGED);
        if (!("sha256" in mark)) yield mark;
        else if (mark.sha256 === hash.copy().digest("hex")) state = "sealed";
        else throw refusal(DAMAGED);
      }
      hash.update(line);
    }
  }
  if (state !== "sealed") throw refusal(state === "header" ? NOT_A_BACKUP : CUT_SHORT);
}

/** Reads the whole file, and throws unless it is intact. */
export async function verifyBackup(
  file: string,
  onProgress?: OnProgress,
): Promise<Header & { rows: number }> {
  let header: Header | undefined;
  let rows = 0;
  for await (const piece of readBackup(file, onProgress)) {
    if ("format" in piece) header = piece;
    if ("rows" in piece) rows += piece.rows.length;
  }
  if (!header) throw refusal(NOT_A_BACKUP);
  return { ...header, rows };
}

/** Checks only the file's header. */
export async function isBackup(file: string): Promise<boolean> {
  try {
    for await (const [first] of readLines(file)) {
      if (first)
        return anyHeaderSchema.safeParse(orUndefined((): unknown => JSON.parse(first.toString()))).success;
    }
  } catch (error) {
    if (!(error instanceof AppError)) throw error;
  }
  return false;
}

function parseHeader(line: Buffer): Header {
  const json = orUndefined((): unknown => JSON.parse(line.toString()));
  const version = anyHeaderSchema.safeParse(json).data?.version;
  if (version === undefined) throw refusal(NOT_A_BACKUP);
  if (version > FORMAT_VERSION) {
    throw refusal(
      `it has format ${version}, and this release reads up to ${FORMAT_VERSION}. Upgrade sandbox-audit`,
    );
  }
  const header = headerSchema.safeParse(json).data;
  if (!header) throw refusal(DAMAGED);
  return header;
}

/** Each line keeps its newline. `readline` would also split at other line endings, which a path can hold. */
async function* readLines(file: string, onProgress?: OnProgress): AsyncGenerator<Buffer[]> {
  let begun: Buffer[] = [];
  let begunBytes = 0;
  for await (const chunk of decompress(file, onProgress)) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start) + 1) > 0; start = end) {
      const part = chunk.subarray(start, end);
      lines.push(begun.length > 0 ? Buffer.concat([...begun, part]) : part);
      [begun, begunBytes] = [[], 0];
    }
    begun.push(chunk.subarray(start));
    begunBytes += chunk.length - start;
    if (begunBytes > MAX_LINE_BYTES) throw refusal(NOT_A_BACKUP);
    yield lines;
  }
  if (begunBytes > 0) yield [Buffer.concat(begun)];
}

async function* decompress(file: string, onProgress?: OnProgress): AsyncGenerator<Buffer> {
  const found = await stat(file);
  if (!found.isFile()) throw refusal("it is not a regular file");
  if (found.size === 0) throw refusal("it is empty");
  for await (const start of createReadStream(file, { end: 1 }) as AsyncIterable<Buffer>) {
    if (start.length < 2 || start.readUInt16BE() !== GZIP_MAGIC)
      throw refusal(`${NOT_A_BACKUP}, which is gzipped`);
  }
  const source = createReadStream(file);
  const text = source.pipe(createGunzip({ chunkSize: 2 ** 16 }));
  source.once("error", (error) => text.destroy(error));
  try {
    for await (const chunk of text) {
      onProgress?.(text.bytesWritten / found.size);
      yield chunk;
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code?.startsWith("Z_") ? refusal(code === "Z_BUF_ERROR" ? CUT_SHORT : DAMAGED) : error;
  } finally {
    source.destroy();
  }
}
