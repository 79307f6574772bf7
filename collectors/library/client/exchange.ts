import type { IncomingMessage } from "node:http";
import { Readable } from "node:stream";
import { setTimeout as pause } from "node:timers/promises";
import { printable, readJsonReply, sendRequest, type ConsoleAddress } from "@/lib/node/net/console-client";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import { ApiError } from "./api-error";
import type { Problem } from "./routes.generated";

export interface Connection extends ConsoleAddress {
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

async function send(connection: Connection, route: string, call: Call): Promise<IncomingMessage> {
  const [, method, template] = /^([A-Z]+) (\/api\/[^\s?#]*)$/.exec(route) ?? [];
  if (!template) throw new TypeError(`A route is written like "GET /api/senate/runs/{id}", not "${route}".`);
  const path = pathOf(template, call);
  const { upload, signal } = call;
  const json = call.body === undefined ? undefined : JSON.stringify(call.body);
  const type = upload !== undefined ? "application/octet-stream" : json && "application/json";
  const headers = type ? { "content-type": type } : {};
  const content = upload ?? json;
  const isWhole = typeof content === "string" || content instanceof Uint8Array;
  const body = isWhole ? [content] : content && Readable.from(content);
  try {
    return await sendRequest(connection, {
      method,
      path,
      headers,
      body,
      signal,
      silenceMs: connection.timeoutMs,
    });
  } catch (error) {
    // When the upload's own source has failed, the console is not at fault.
    throw (body instanceof Readable && body.errored) || failure(connection, call, error);
  }
}

/** Undefined unless the body is a JSON object. */
function readObject(connection: Connection, call: Call, reply: IncomingMessage): Promise<object | undefined> {
  return readJsonReply(reply, MAX_REPLY_BYTES).catch((error: unknown) => {
    throw failure(connection, call, error);
  });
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
