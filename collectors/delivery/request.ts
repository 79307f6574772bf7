import type { IncomingMessage } from "node:http";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import { VERSION } from "@/lib/node/system/version";
import { describeDistrust } from "./authority";
import type { ConsoleConfig } from "./config";

export interface ConsoleRequest {
  path: string;
  /** JSON to POST, in pieces, so that a batch is never copied. Without it the request is a GET. */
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

/** Redirects are not followed, so the token goes nowhere but the configured URL. */
export async function requestConsole(config: ConsoleConfig, options: ConsoleRequest): Promise<ConsoleReply> {
  // Not `fetch`, whose first use costs tens of milliseconds and megabytes.
  const { request } = await (config.url.startsWith("https:") ? import("node:https") : import("node:http"));
  const { path, body, encoding, timeoutMs, signal } = options;
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<ConsoleReply>((resolve, reject) => {
      const headers = {
        authorization: `Bearer ${config.token}`,
        accept: "application/json",
        "user-agent": `sandbox-audit/${VERSION}`,
        ...(body ? { "content-type": "application/json", "content-length": byteLengthOf(body) } : {}),
        ...(encoding ? { "content-encoding": encoding } : {}),
      };
      // No agent: a kept-alive socket would outlive the run, and can be closed just as it is reused.
      const outgoing = request(config.url + path, {
        method: body ? "POST" : "GET",
        headers,
        signal,
        agent: false,
        ca: config.authority?.certificates,
      });
      timer = setTimeout(() => {
        reject(new Error(`no answer within ${timeoutMs / 1000} s.`));
        outgoing.destroy();
      }, timeoutMs);
      outgoing.on("error", reject);
      outgoing.on("response", (incoming) => {
        readReply(incoming)
          .then(resolve, reject)
          .finally(() => outgoing.destroy());
      });
      for (const piece of body ?? []) outgoing.write(piece);
      outgoing.end();
    });
  } catch (error) {
    const code = codeOf(error);
    const cause =
      NETWORK_CAUSES[code ?? ""] ??
      describeDistrust(code ?? "", config.authority) ??
      (messageOf(error) || code);
    throw new ConsoleError(`Cannot reach the console at ${config.url}: ${cause}`, { code });
  } finally {
    clearTimeout(timer);
  }
}

export function byteLengthOf(body: Buffer[]): number {
  return body.reduce((bytes, piece) => bytes + piece.length, 0);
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

/** A server's words end up on a terminal. */
export function printable(text: string): string {
  return text.slice(0, 300).replace(/\p{C}/gu, " ");
}

async function readReply(incoming: IncomingMessage): Promise<ConsoleReply> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) throw new Error("its reply is too large.");
    chunks.push(chunk);
  }
  return {
    status: incoming.statusCode ?? 0,
    json: parseObject(Buffer.concat(chunks).toString()),
    retryAfterMs: parseRetryAfter(incoming.headers["retry-after"]),
    location: incoming.headers.location,
  };
}

function parseObject(text: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" ? { ...value } : {};
  } catch {
    return {};
  }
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
