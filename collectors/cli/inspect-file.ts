import { fstatSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { UserError, whyUnreadable } from "@/lib/node/system/errors";
import { clearProgress, showProgress } from "@/lib/node/system/progress";
import { counted } from "@/lib/text/counted";
import { formatSize } from "@/lib/text/sizes";
import { hostJudge } from "../addons/inspect/host-judge";
import { Inspector } from "../addons/inspect/inspector";
import { asJson, said, type Answer } from "./evidence/answer";
import { localConfig } from "./policy/local-config";

export interface InspectFlags {
  json?: boolean;
  policy?: string;
  offline?: boolean;
}

const STDIN = 0;
const CHUNK_BYTES = 65_536;
const QUICK_MS = 500;
/** How gzip, zip, xz, zstd and bzip2 begin, in hex. */
const COMPRESSED = /^(?:1f8b08|504b0304|fd377a585a00|28b52ffd|425a683.314159)/;

/** Each chunk overwrites the last. A stream's spent buffers would pile up until a full garbage collection. */
async function* readInPlace(file: string): AsyncGenerator<Buffer> {
  const [handle, buffer] = [await open(file), Buffer.alloc(CHUNK_BYTES)];
  try {
    for (;;) {
      const { bytesRead } = await handle.read(buffer, 0, CHUNK_BYTES, null);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await handle.close();
  }
}

async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  const isStdin = file === "-" || file === "/dev/stdin";
  const startedAt = performance.now();
  let read = 0;
  try {
    const status = isStdin ? fstatSync(STDIN) : statSync(file);
    // Node gives a folder on standard input as an empty stream.
    const stream =
      isStdin && !status.isDirectory() ? process.stdin : readInPlace(isStdin ? "/dev/stdin" : file);
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      yield chunk;
      read += chunk.length;
      if (performance.now() - startedAt < QUICK_MS) continue;
      showProgress(
        `Inspecting: ${status.size > 0 ? `${Math.floor((read * 100) / status.size)}%` : formatSize(read)}`,
      );
    }
  } catch (error) {
    throw new UserError(`${isStdin ? "Standard input" : `The file ${file}`} ${whyUnreadable(error)}.`);
  } finally {
    clearProgress();
  }
}

export async function inspectFile(file: string, { json, policy, offline }: InspectFlags): Promise<Answer> {
  const name = file === "-" ? "stdin" : file;
  const config = await localConfig(policy, { offline });
  const inspector = new Inspector(hostJudge(config.policy.policy));
  let head = "";
  for await (const chunk of chunksOf(file)) {
    if (head.length < 16 && COMPRESSED.test((head += chunk.toString("hex", 0, 8)))) {
      throw new UserError(`${name} is compressed. Unpack it first, as in: zcat FILE | sandbox-audit inspect`);
    }
    inspector.write(chunk);
  }

  const findings = inspector.end();
  const passes = findings.length === 0;
  if (json) return asJson(passes, { findings });
  return said(
    passes,
    ...findings.flatMap(({ line, type, message, count, excerpt }) => [
      `${name}:${line}: ${type}: ${message}${count > 1 ? ` (${counted(count, "time")})` : ""}`,
      `    ${excerpt}`,
    ]),
    `${passes ? "No finding" : counted(findings.length, "finding")} in ${name}.`,
  );
}
