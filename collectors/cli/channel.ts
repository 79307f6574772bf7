// The host and its collector exchange lines of JSON over a socket pair. No process of the job inherits it, and
// unlike a pipe it cannot be opened through /proc. Its closing tells either side that the other has gone.
import type { Readable } from "node:stream";
import type { AuditEvent } from "@/lib/events/types";
import { lineSplitter } from "@/lib/node/system/text-lines";
import type { RunResult } from "../run/result";
import type { RunFlags } from "./run-flags";

export const CHANNEL_DESCRIPTOR = 3;
export const DEFAULT_QUEUE_BYTES = 16 * 2 ** 20;

/** Sent, and not put on the command line, where any process could read the job's secrets. */
export interface RunRequest {
  type: "run";
  command: string[];
  flags: RunFlags;
  /** The text of a policy that has no file. */
  policyYaml?: string;
  /** For a job that inherits it. The collector itself must not load the host's preloads or open its debugger. */
  nodeOptions?: string;
  maxQueuedBytes: number;
}

export type HostMessage = RunRequest | { type: "abort" };

export type CollectorMessage =
  | (AuditEvent & { type?: undefined })
  | { type: "began"; runId: string }
  | { type: "notice"; line: string }
  | { type: "ended"; result: RunResult; violationsBlock: string; lastSeq: number };

/** Half of a queue is kept for denials and degradations, so that routine events cannot crowd them out. */
export function hasRoom(queuedBytes: number, maxBytes: number, { allowed, kind }: AuditEvent): boolean {
  return queuedBytes < (allowed && kind !== "degradation" ? maxBytes / 2 : maxBytes);
}

export function readLines(stream: Readable, onLine: (line: string) => void): void {
  const split = lineSplitter();
  stream.on("data", (chunk: Buffer) => split(chunk).forEach((line) => onLine(line)));
}
