import { STATUS_CODES } from "node:http";
import type { Attempt } from "@/db/schema/webhook-message";
import { log } from "../base/log";
import { metrics } from "../base/metrics";
import type { Outlet } from "../base/runtime";
import { bodyOf } from "./body";
import { clip } from "./clip";
import { post, type Reply } from "./post";
import type { DeliveryRow, WebhookRow } from "./rows";
import { pauseSeconds } from "./schedule";
import { signedHeaders } from "./signing";
import { withoutUrl } from "./url";

/** For the lookup, the connection, the request and the answer together. */
export const ATTEMPT_TIMEOUT_MS = 15_000;
const MAX_KEPT_LENGTH = 500;

export interface Outcome {
  attempt: Attempt;
  /** How long the receiver is to be left alone. */
  pauseSeconds: number;
}

type Finding = Omit<Attempt, "at" | "duration_ms">;

/** Sends once, and never touches the database. It throws only when `cancel` cuts it short. */
export async function attemptDelivery(
  { origin, connect, timeoutMs = ATTEMPT_TIMEOUT_MS }: Outlet,
  webhook: WebhookRow,
  { id, message }: Pick<DeliveryRow, "id" | "message">,
  cancel?: AbortSignal,
): Promise<Outcome> {
  cancel?.throwIfAborted();
  const [at, began] = [new Date().toISOString(), performance.now()];
  const url = new URL(webhook.url);
  const body = bodyOf(message, webhook.format, origin);
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const timer = setTimeout(end, timeoutMs);
  cancel?.addEventListener("abort", end);

  let finding: Finding;
  let pause = 0;
  try {
    const socket = await connect({ url, allowInternal: webhook.allowInternal }, ending.signal);
    const reply = await post(socket, url, signedHeaders(id, body, secretsOf(webhook)), body);
    finding = describeReply(reply, url);
    if (finding.result !== "delivered") pause = pauseSeconds(reply.status, reply.retryAfter);
  } catch (error) {
    cancel?.throwIfAborted();
    finding = ending.signal.aborted
      ? failure("timeout", `There was no answer within ${timeoutMs / 1000} s`)
      : describeFailure(error as NodeJS.ErrnoException);
  } finally {
    clearTimeout(timer);
    cancel?.removeEventListener("abort", end);
    end();
  }

  const attempt = { at, duration_ms: Math.round(performance.now() - began), ...finding };
  const { result, status, duration_ms } = attempt;
  metrics().webhookAttempts.inc({ result });
  // Not the error's text, which may name the host.
  const fields = { webhook: webhook.id, delivery: id, type: message.type, result, status, duration_ms };
  if (result === "delivered") log.info(fields, "A webhook was delivered");
  else log.warn(fields, "A webhook attempt failed");
  return { attempt, pauseSeconds: pause };
}

function secretsOf({ secret, oldSecret, oldSecretExpiresAt }: WebhookRow): string[] {
  return oldSecret && oldSecretExpiresAt && oldSecretExpiresAt > new Date() ? [secret, oldSecret] : [secret];
}

function describeReply({ status, text }: Reply, url: URL): Finding {
  const reply = clip(withoutUrl(text, url).trim(), MAX_KEPT_LENGTH) || null;
  if (status >= 200 && status < 300) return { result: "delivered", status, error: null, reply };
  const answer = `The receiver answered ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  const advice = status >= 300 && status < 400 ? " Redirects are not followed, so give the final URL." : "";
  return { result: "rejected", status, error: `${answer}.${advice}`, reply };
}

const UNTRUSTED = "The receiver's certificate is not trusted. Name its authority in NODE_EXTRA_CA_CERTS";
const CAUSES: Record<string, string> = {
  ECONNREFUSED: "The connection was refused",
  ECONNRESET: "The connection was closed before an answer came",
  ERR_SSL_WRONG_VERSION_NUMBER: "The receiver does not speak TLS on this port",
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
};

function describeFailure({ code = "", message }: NodeJS.ErrnoException): Finding {
  if (code === "forbidden") return failure("refused", message);
  return failure("unreachable", CAUSES[code] ?? `The request failed: ${message}`);
}

function failure(result: Attempt["result"], cause: string): Finding {
  return { result, status: null, error: `${clip(cause.trim(), MAX_KEPT_LENGTH)}.`, reply: null };
}
