import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import { printable } from "@/collectors/delivery/request";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import { VERSION } from "@/lib/node/system/version";
import { ApiError } from "./api-error";
import type { Problem } from "./routes.generated";

export interface Connection {
  url: string;
  token: string;
  ca?: string | string[];
  timeoutMs: number;
}

export interface Call {
  params?: Record<string, string | number>;
  query?: Record<string, unknown>;
  body?: unknown;
  /** A body that is not JSON. */
  upload?: string | Uint8Array | AsyncIterable<string | Uint8Array>;
  signal?: AbortSignal;
}

const MAX_REPLY_BYTES = 256 * 2 ** 20;
const RETRIES = 3;
const LONGEST_WAIT_MS = 30_000;

function pathOf(template: string, { params = {}, query = {} }: Call): string {
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(params[name] ?? "");
    // These would lead to another route.
    if (/^\.{0,2}$/.test(value)) throw new TypeError(`${template} needs params.${name}, other than . and ..`);
    return encodeURIComponent(value);
  });
  const search = new URLSearchParams();
  for (const [name, given] of Object.entries(query)) {
    for (const value of [given ?? []].flat()) search.append(name, String(value));
  }
  return path + (String(search) && `?${search}`);
}

function failure({ url }: Connection, { signal }: Call, error: unknown): unknown {
  if (signal?.aborted) return signal.reason;
  return new ApiError(
    `Cannot reach the console at ${url}: ${messageOf(error) || codeOf(error)}`,
    undefined,
    error,
  );
}

/** Node's own client follows no redirect, so the token goes nowhere but the console's URL. */
async function send(connection: Connection, route: string, call: Call): Promise<IncomingMessage> {
  const [, method, template] = /^([A-Z]+) (\/api\/[^\s?#]*)$/.exec(route) ?? [];
  if (!template) throw new TypeError(`A route is written like "GET /api/senate/runs/{id}", not "${route}".`);
  const { url, token, ca, timeoutMs: timeout } = connection;
  const target = url + pathOf(template, call);
  const body = call.body === undefined ? undefined : JSON.stringify(call.body);
  const { upload } = call;
  const headers = {
    authorization: `Bearer ${token}`,
    "user-agent": `sandbox-audit/${VERSION}`,
    ...(body && { "content-type": "application/json", "content-length": Buffer.byteLength(body) }),
    ...(upload !== undefined && { "content-type": "application/octet-stream" }),
  };
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  return new Promise((resolve, reject) => {
    let reply: IncomingMessage | undefined;
    // No agent: a kept-alive socket can be closed just as it is reused.
    const outgoing = request(target, { method, headers, ca, timeout, signal: call.signal, agent: false });
    outgoing.on("response", (incoming) => resolve((reply = incoming)));
    outgoing.on("timeout", () =>
      (reply ?? outgoing).destroy(new Error(`it was silent for ${timeout / 1000} s.`)),
    );
    outgoing.on("error", (error) => reject(failure(connection, call, error)));
    if (typeof upload !== "object" || upload instanceof Uint8Array) return void outgoing.end(upload ?? body);
    // A source that fails breaks the request, so that a part of a file is never taken for all of it.
    const source = Readable.from(upload).on("error", (error) => {
      reject(error);
      outgoing.destroy();
    });
    source.pipe(outgoing).on("close", () => source.destroy());
  });
}

/** Undefined unless the body is a JSON object. */
async function readObject(
  connection: Connection,
  call: Call,
  reply: IncomingMessage,
): Promise<object | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of reply as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > MAX_REPLY_BYTES) throw new Error("its reply is too large.");
      chunks.push(chunk);
    }
  } catch (error) {
    throw failure(connection, call, error);
  }
  try {
    const value: unknown = JSON.parse(Buffer.concat(chunks).toString());
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function refusal(
  { url }: Connection,
  { statusCode: status = 0, headers }: IncomingMessage,
  body?: Partial<Problem>,
): ApiError {
  const retryAfterMs = Number(headers["retry-after"]) * 1000 || undefined;
  if (body?.status === status && typeof body.code === "string" && typeof body.detail === "string") {
    return new ApiError(body.detail, { status, problem: body as Problem, retryAfterMs });
  }
  const what = headers.location
    ? `redirects to ${printable(headers.location)} (${status}). Give the URL that it serves`
    : `answered ${status}, but not as a console does`;
  return new ApiError(`The server at ${url} ${what}.`, { status, retryAfterMs });
}

/** A successful reply, unread. A GET that is told to wait does so, a few times. */
export async function open(connection: Connection, route: string, call: Call): Promise<IncomingMessage> {
  for (let retries = route.startsWith("GET ") ? RETRIES : 0; ; retries--) {
    const reply = await send(connection, route, call);
    if (Math.trunc((reply.statusCode ?? 0) / 100) === 2) return reply;
    const error = refusal(connection, reply, await readObject(connection, call, reply));
    const wait = error.status === 429 || error.status === 503 ? error.retryAfterMs : undefined;
    if (retries === 0 || !wait || wait > LONGEST_WAIT_MS) throw error;
    await pause(wait, undefined, { signal: call.signal }).catch(() => call.signal?.throwIfAborted());
  }
}

export async function exchange(connection: Connection, route: string, call: Call): Promise<unknown> {
  const reply = await open(connection, route, call);
  const body = await readObject(connection, call, reply);
  if (!body && reply.statusCode !== 204) throw refusal(connection, reply);
  return body;
}
