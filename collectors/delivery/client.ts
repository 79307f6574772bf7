import { ANALYSIS_STATUSES, type AnalysisStatus, type IngestReply } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import type { RunRecord } from "@/lib/policy/run-record";
import type { ConsoleConfig } from "./config";
import { isConsoleId } from "./identity";
import { isUnknownToConsole, requestConsole, unexpectedReply, type ConsoleRequest } from "./request";

/** A job is waiting to start. */
export const STATUS_TIMEOUT_MS = 3000;
const INGEST_TIMEOUT_MS = 30_000;

export function runUrl(config: ConsoleConfig, runId: string): string {
  return `${config.url}/senate/runs/${encodeURIComponent(runId)}`;
}

/** An analysis that the console has never seen is active. */
export async function fetchAnalysisStatus(
  config: ConsoleConfig,
  analysisId: string,
): Promise<AnalysisStatus> {
  const path = `/api/senate/analyses/${encodeURIComponent(analysisId)}`;
  const reply = await requestConsole(config, { path, timeoutMs: STATUS_TIMEOUT_MS });
  const { status } = reply.json;
  if (reply.status === 200 && isAnalysisStatus(status)) return status;
  if (isUnknownToConsole(reply)) return "active";
  throw unexpectedReply(config, reply);
}

/** Digests of analyses' ids. */
export type HeldAnalyses = Record<Exclude<AnalysisStatus, "active">, string[]>;

interface HoldsReply {
  console_id: string;
  version: string;
  /** Null when the version is the one that was given. */
  held: HeldAnalyses | null;
}

/** Undefined from a server that answers, but has no such list to give. */
export async function fetchHolds(
  config: ConsoleConfig,
  known: string | undefined,
  { signal, timeoutMs = INGEST_TIMEOUT_MS }: { signal?: AbortSignal; timeoutMs?: number },
): Promise<HoldsReply | undefined> {
  const path = `/api/senate/holds${known ? `?version=${encodeURIComponent(known)}` : ""}`;
  const reply = await requestConsole(config, { path, signal, timeoutMs });
  const { console_id, version, held } = reply.json as Partial<HoldsReply>;
  const isList = held === null || (Array.isArray(held?.quarantined) && Array.isArray(held.rejected));
  if (reply.status === 200 && isConsoleId(console_id) && typeof version === "string" && isList)
    return { console_id, version, held };
  if (reply.status === 200 || isUnknownToConsole(reply)) return undefined;
  throw unexpectedReply(config, reply);
}

/** Whether the console answers and accepts the token, with a sentence that says so or gives the cause. */
export async function checkConsole(config: ConsoleConfig): Promise<{ ok: boolean; message: string }> {
  try {
    await fetchAnalysisStatus(config, "sandbox-audit-doctor");
    return { ok: true, message: `The console at ${config.url} answers and accepts the token.` };
  } catch (error) {
    return { ok: false, message: messageOf(error) };
  }
}

const COMMA = Buffer.from(",");

/** Each part is one or more serialised events with commas between them. */
export function ingestBody(run: RunRecord, parts: Buffer[]): Buffer[] {
  const events = parts.flatMap((part, index) => (index === 0 ? [part] : [COMMA, part]));
  return [Buffer.from(`{"run":${JSON.stringify(run)},"events":[`), ...events, Buffer.from("]}")];
}

/** Resolves only when the console has committed the batch. */
export async function postBatch(
  config: ConsoleConfig,
  body: Buffer[],
  options: Pick<ConsoleRequest, "signal" | "encoding">,
): Promise<IngestReply> {
  const path = "/api/senate/sandbox-audit/events";
  const reply = await requestConsole(config, { path, body, ...options, timeoutMs: INGEST_TIMEOUT_MS });
  const { accepted, duplicates, rejected, analysis_status, review_id, holds_version } = reply.json;
  if (reply.status !== 200 || !isAnalysisStatus(analysis_status) || !Array.isArray(rejected)) {
    throw unexpectedReply(config, reply);
  }
  const task = typeof review_id === "string" && { review_id };
  const version = typeof holds_version === "string" && { holds_version };
  return {
    accepted: Number(accepted),
    duplicates: Number(duplicates),
    rejected,
    analysis_status,
    ...task,
    ...version,
  };
}

function isAnalysisStatus(value: unknown): value is AnalysisStatus {
  return ANALYSIS_STATUSES.some((status) => status === value);
}
