import { withRetries } from "@/collectors/delivery/backoff";
import { postBatch } from "@/collectors/delivery/client";
import type { ConsoleConfig } from "@/collectors/delivery/config";
import { requestConsole, unexpectedReply } from "@/collectors/delivery/request";
import type { EarlierImport } from "@/lib/events/imported";
import type { SendBatch } from "@/lib/node/log-formats/store";

const ATTEMPTS = 6;
const LIST_TIMEOUT_MS = 30_000;

export function fetchEarlierImports(config: ConsoleConfig, analysisId: string): Promise<EarlierImport[]> {
  const path = `/api/senate/sandbox-audit/imports?analysis_id=${encodeURIComponent(analysisId)}`;
  return withRetries(ATTEMPTS, async () => {
    const reply = await requestConsole(config, { path, timeoutMs: LIST_TIMEOUT_MS });
    if (reply.status === 200 && Array.isArray(reply.json.imports)) return reply.json.imports;
    throw unexpectedReply(config, reply);
  });
}

export function senderTo(config: ConsoleConfig): SendBatch {
  return (run, events) => {
    const body = [Buffer.from(JSON.stringify({ run, events }))];
    return withRetries(ATTEMPTS, () => postBatch(config, body, {}));
  };
}
