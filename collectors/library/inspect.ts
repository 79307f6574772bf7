import { resolvePolicy } from "@/lib/policy/resolve";
import type { TextFinding } from "../addons/inspect/finding";
import type { ParsedPolicy } from "./policy";

export interface InspectOptions {
  /** Says which hosts may be uploaded to. Default: the `default` preset, which allows none. */
  policy?: ParsedPolicy;
}

type Chunk = string | Uint8Array;

/** The host's event loop gets a turn after so much. */
const SLICE = 65_536;

const isChunk = (value: unknown): value is Chunk => typeof value === "string" || value instanceof Uint8Array;

/** Looks for prompt injection, secrets and uploads in text, UTF-8 bytes or a stream of either. */
export async function inspectText(
  input: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>,
  { policy }: InspectOptions = {},
): Promise<TextFinding[]> {
  const wrongInput = new TypeError("inspectText takes a string, bytes, or a stream of either.");
  const chunks = isChunk(input) ? [input] : input;
  if (!(Symbol.iterator in Object(chunks) || Symbol.asyncIterator in Object(chunks))) throw wrongInput;
  if (policy !== undefined && !policy?.document) {
    throw new TypeError("The option policy takes what parsePolicy or presetPolicy gave.");
  }
  const { Inspector } = await import("../addons/inspect/inspector");
  const { hostJudge } = await import("../addons/inspect/host-judge");
  const inspector = new Inspector(hostJudge(resolvePolicy(policy?.document ?? { version: 1 })));
  for await (const chunk of chunks) {
    if (!isChunk(chunk)) throw wrongInput;
    for (let at = 0; at < chunk.length; at += SLICE) {
      if (at > 0) await new Promise(setImmediate);
      inspector.write(chunk.slice(at, at + SLICE));
    }
  }
  return inspector.end();
}
