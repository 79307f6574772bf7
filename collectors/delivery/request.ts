import { printable, readJsonReply, sendRequest } from "@/lib/node/net/console-client";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import { describeDistrust } from "./authority";
import type { ConsoleConfig } from "./config";

export interface ConsoleRequest {
  path: string;
  /** JSON to POST. Without it the request is a GET. */
  body?: Buffer[];
  encoding?: "gzip";
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface ConsoleReply {
  status: number;
  /** Empty when the reply was not a JSON object. */
  json: Record<string, unknown>;
  retryAfterMs?: number;
  location?: string;
}

export class ConsoleError extends Error {
  override readonly name = "ConsoleError";

  constructor(
    message: string,
    /** `isOwnWord`: the reply was a console's problem document, and not a proxy's or another server's page. */
    readonly detail: { status?: number; code?: string; retryAfterMs?: number; isOwnWord?: boolean } = {},
  ) {
    super(message);
  }
}

const MAX_REPLY_BYTES = 8 * 2 ** 20;

const NETWORK_CAUSES: Record<string, string> = {
  ECONNREFUSED: "the connection was refused. Is it running?",
  ECONNRESET: "the connection was dropped.",
  ENOTFOUND: "its name is not in DNS.",
  CERT_HAS_EXPIRED: "its certificate has expired, or this machine's clock is wrong.",
  CERT_NOT_YET_VALID: "its certificate is not valid yet, or this machine's clock is wrong.",
  ERR_TLS_CERT_ALTNAME_INVALID: "its certificate is for another name than the one in the URL.",
  EPROTO: "it does not speak TLS. Should the URL start with http://?",
};

/** Throws a `ConsoleError` when no reply comes. A reply of any status is returned. */
export async function requestConsole(
  config: ConsoleConfig,
  { path, body, encoding, timeoutMs: deadlineMs, signal }: ConsoleRequest,
): Promise<ConsoleReply> {
  const address = { ...config, ca: config.authority?.certificates };
  const method = body ? "POST" : "GET";
  const headers = {
    accept: "application/json",
    ...(body && { "content-type": "application/json" }),
    ...(encoding && { "content-encoding": encoding }),
  };
  try {
    const reply = await sendRequest(address, { method, path, headers, body, signal, deadlineMs });
    return {
      status: reply.statusCode ?? 0,
      json: (await readJsonReply(reply, MAX_REPLY_BYTES)) ?? {},
      retryAfterMs: parseRetryAfter(reply.headers["retry-after"]),
      location: reply.headers.location,
    };
  } catch (error) {
    const code = codeOf(error);
    const cause =
      NETWORK_CAUSES[code ?? ""] ??
      describeDistrust(code ?? "", config.authority) ??
      (messageOf(error) || code);
    throw new ConsoleError(`Cannot reach the console at ${config.url}: ${cause}`, { code });
  }
}

/** Explains a reply that is not the one hoped for. */
export function unexpectedReply(config: ConsoleConfig, reply: ConsoleReply): ConsoleError {
  const { status, retryAfterMs, json } = reply;
  const detail = { status, retryAfterMs, isOwnWord: typeof json.code === "string" && json.status === status };
  return new ConsoleError(`The console at ${config.url} ${describe(reply)}`, detail);
}

function describe({ status, json, location }: ConsoleReply): string {
  if (status === 401) return "does not accept the token (401). Check SANDBOX_AUDIT_TOKEN or config.json.";
  if (location) return `redirects to ${printable(location)} (${status}). Configure the URL that it serves.`;
  const explanation = json.detail ?? json.title;
  if (typeof explanation === "string") return `answered ${status}: ${printable(explanation)}`;
  if (status === 200 || status === 404)
    return `answered ${status}, but not as a console does. Check the URL.`;
  return `answered ${status}.`;
}

function parseRetryAfter(header: string | undefined): number | undefined {
  if (!header) return undefined;
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return ms > 0 ? ms : undefined;
}

/** Only the console's own 404 counts: a gateway or another web server answers 404 to a wrong URL. */
export function isUnknownToConsole({ status, json }: ConsoleReply): boolean {
  return status === 404 && json.code === "not_found";
}
