// The life of one request for approval at the console: posted, polled, and withdrawn if nobody answers.
import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "@/lib/node/system/errors";
import { DECISIONS, type ApprovalDecision } from "@/lib/policy/approval";
import type { ConsoleConfig } from "./config";
import { ConsoleError, requestConsole, unexpectedReply } from "./request";

const PATH = "/api/senate/approvals";
const POLL_MS = 300;
const REPLY_MS = 3000;
/** A console that does not take the request in this time counts as absent. */
const POSTING_MS = 5000;

export type Settlement =
  | { decision: ApprovalDecision; by: string; note?: string }
  /** `why` is a sentence. */
  | { decision?: undefined; why: string };

export interface Errand {
  id: string;
  body: object;
  timeoutMs: number;
  /** Aborted when nothing waits for the answer any more. */
  signal: AbortSignal;
  onPosted(): void;
}

async function call(
  config: ConsoleConfig,
  path: string,
  body?: object,
  signal?: AbortSignal,
): Promise<Record<string, unknown>> {
  const bytes = body && [Buffer.from(JSON.stringify(body))];
  const reply = await requestConsole(config, { path, body: bytes, timeoutMs: REPLY_MS, signal });
  if (reply.status === 200 && typeof reply.json.status === "string") return reply.json;
  throw unexpectedReply(config, reply);
}

function answerIn(approval: Record<string, unknown> | undefined): Settlement | undefined {
  const decision = DECISIONS.find((each) => each === approval?.decision);
  const note = typeof approval?.note === "string" ? approval.note : undefined;
  return decision && { decision, by: String(approval?.decided_by), note };
}

/** Sending it twice does no harm, since the collector chooses its id. */
async function post(config: ConsoleConfig, { body, timeoutMs, signal }: Errand): Promise<void> {
  const deadline = performance.now() + Math.min(POSTING_MS, timeoutMs);
  for (;;) {
    try {
      return void (await call(config, PATH, body));
    } catch (error) {
      const { status = 500 } = error instanceof ConsoleError ? error.detail : {};
      if ((status < 500 && status !== 429) || signal.aborted || performance.now() > deadline) throw error;
      await pause(POLL_MS);
    }
  }
}

/** Never rejects. Once the console has the request, it may be away for as long as the time lasts. */
export async function seekApproval(config: ConsoleConfig, errand: Errand): Promise<Settlement> {
  const { id, timeoutMs, signal } = errand;
  try {
    await post(config, errand);
  } catch (error) {
    return { why: `No reviewer could be asked. ${messageOf(error)}` };
  }
  errand.onPosted();
  const deadline = performance.now() + timeoutMs;
  const ignore = (): undefined => undefined;
  while (!signal.aborted && performance.now() < deadline) {
    await pause(POLL_MS, undefined, { signal }).catch(ignore);
    const answer = answerIn(await call(config, `${PATH}/${id}`, undefined, signal).catch(ignore));
    if (answer) return answer;
  }
  // An answer that came at the last moment stands, so that the console and the job agree.
  const last = await call(config, `${PATH}/${id}/withdraw`, {}).catch(ignore);
  return answerIn(last) ?? { why: signal.aborted ? "The job stopped waiting." : "Nobody answered in time." };
}
