import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { AppError } from "../base/errors";
import { LIMITS } from "../base/limits";
import type { Share } from "./body-budget";
import { measureJson } from "./json-shape";

/** A heartbeat or a verdict never waits for room. Its connection costs about as much. */
const FREE_BYTES = 2 ** 16;
/** An ordinary batch gets its room in one step, and a client that only claims to be large gets no more. */
const MAX_STEP_BYTES = 2 ** 21;
const BYTES_PER_VALUE = 32;

const tooLarge = (maxBytes: number, when = ""): AppError =>
  new AppError("too_large", `The body is over the limit of ${maxBytes} bytes${when}.`);

/** A body in pieces, unzipped. The limit holds for what is sent and for what it unzips to. */
export async function* bodyChunks(request: Request, maxBytes: number): AsyncGenerator<Uint8Array> {
  const encoding = request.headers.get("content-encoding")?.trim().toLowerCase() || "identity";
  if (!/^(identity|(x-)?gzip)$/.test(encoding)) {
    throw new AppError(
      "unsupported",
      `Content-Encoding must be gzip or absent, not ${encoding.slice(0, 50)}.`,
    );
  }
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge(maxBytes);
  const sent = sentChunks(request, maxBytes);
  yield* encoding === "identity" ? sent : unzip(sent, maxBytes);
}

// The reader is never cancelled, since that would close the connection before the refusal is sent.
async function* sentChunks(request: Request, maxBytes: number): AsyncGenerator<Uint8Array> {
  const reader = request.body?.getReader();
  for (let size = 0; reader;) {
    let stall: NodeJS.Timeout | undefined;
    const chunk = await new Promise<Uint8Array | undefined>((resolve, reject) => {
      const stalled = `No more of the body came for ${LIMITS.bodyStallMs / 1000} s.`;
      stall = setTimeout(() => reject(new AppError("timeout", stalled)), LIMITS.bodyStallMs);
      reader.read().then(
        ({ value }) => resolve(value),
        () => reject(new AppError("bad_request", "The body was cut short.")),
      );
    }).finally(() => clearTimeout(stall));
    if (!chunk) return;
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    yield chunk;
  }
}

async function* unzip(sent: AsyncIterable<Uint8Array>, maxBytes: number): AsyncGenerator<Uint8Array> {
  // A failure on either side reaches the loop below.
  const unzipped = pipeline(sent, createGunzip({ chunkSize: FREE_BYTES }), () => undefined);
  let size = 0;
  try {
    for await (const chunk of unzipped as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(maxBytes, " once it is unzipped");
      yield chunk;
    }
  } catch (error) {
    if (error instanceof AppError) throw error;
    throw new AppError("bad_request", `The body is not gzip: ${(error as Error).message}.`);
  }
}

/** The caller releases `share` once it has done with the value. */
export async function readJson(request: Request, maxBytes: number, share: Share): Promise<unknown> {
  const declared = Number(request.headers.get("content-length"));
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of bodyChunks(request, maxBytes)) {
    size += chunk.length;
    const expected = declared >= size ? declared : 2 * size;
    if (size > share.bytes + FREE_BYTES) await reserve(share, Math.min(expected, size + MAX_STEP_BYTES));
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks.splice(0));

  const { nesting, values } = measureJson(bytes);
  if (nesting > LIMITS.nesting) {
    throw new AppError("invalid", `The body is nested deeper than the limit of ${LIMITS.nesting} levels.`);
  }
  if (values > LIMITS.jsonValues) {
    throw new AppError("too_large", `The body is over the limit of ${LIMITS.jsonValues} JSON values.`);
  }
  if (size > FREE_BYTES) await reserve(share, values * BYTES_PER_VALUE);
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new AppError("bad_request", `The body is not JSON: ${(error as Error).message}`);
  }
}

async function reserve(share: Share, totalBytes: number): Promise<void> {
  if (totalBytes <= share.bytes || (await share.grow(totalBytes - share.bytes))) return;
  throw new AppError("rate_limited", "The console is busy with other large bodies. Send this one again.", 2);
}
