// The HTTP client for a console, shared by the command and the library. Each words failures for its own users.
import type { IncomingMessage, OutgoingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { parseObject } from "@/lib/text/json";
import { VERSION } from "../system/version";

export interface ConsoleAddress {
  url: string;
  token: string;
  ca?: string | string[];
}

interface Request {
  method?: string;
  path: string;
  headers: OutgoingHttpHeaders;
  /** In pieces, so that a batch is never copied, or as a stream. */
  body?: (string | Uint8Array)[] | Readable;
  signal?: AbortSignal;
  /** The longest that the request and its whole reply may take. */
  deadlineMs?: number;
  /** The longest that the console may send nothing. */
  silenceMs?: number;
}

export function byteLengthOf(body: (string | Uint8Array)[]): number {
  return body.reduce((bytes, piece) => bytes + Buffer.byteLength(piece), 0);
}

/** Gives the reply unread. Redirects are not followed, so the token goes nowhere but the console's URL. */
export async function sendRequest(
  { url, token, ca }: ConsoleAddress,
  { method, path, body, signal, deadlineMs, silenceMs = 0, ...given }: Request,
): Promise<IncomingMessage> {
  // Not `fetch`, whose first use costs tens of milliseconds and megabytes.
  const { request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  const headers = {
    authorization: `Bearer ${token}`,
    "user-agent": `sandbox-audit/${VERSION}`,
    ...given.headers,
    ...(Array.isArray(body) && { "content-length": byteLengthOf(body) }),
  };
  return new Promise((resolve, reject) => {
    // No agent: a kept-alive socket would outlive the run, and can be closed just as it is reused.
    const outgoing = request(url + path, { method, headers, ca, signal, timeout: silenceMs, agent: false });
    let reply: IncomingMessage | undefined;
    const giveUp = (cause: string): void => void (reply ?? outgoing).destroy(new Error(cause));
    const timer = deadlineMs && setTimeout(giveUp, deadlineMs, `no answer within ${deadlineMs / 1000} s.`);
    outgoing.on("timeout", () => giveUp(`it was silent for ${silenceMs / 1000} s.`));
    outgoing.on("error", reject).on("close", () => clearTimeout(timer));
    // A console can refuse a body without reading it, which would leave the request open.
    outgoing.on("response", (incoming) => resolve((reply = incoming.on("close", () => outgoing.destroy()))));
    if (body && !Array.isArray(body)) {
      // A stream that fails breaks the request, so that a part of a file is never taken for all of it.
      body.on("error", (error) => outgoing.destroy(error));
      body.pipe(outgoing).on("close", () => body.destroy());
    } else {
      for (const piece of body ?? []) outgoing.write(piece);
      outgoing.end();
    }
  });
}

/** Undefined unless the reply's body is a JSON object. */
export async function readJsonReply(
  reply: Readable,
  maxBytes: number,
): Promise<Record<string, unknown> | undefined> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > maxBytes) throw new Error("its reply is too large.");
    chunks.push(chunk);
  }
  return parseObject(Buffer.concat(chunks).toString());
}

/** Makes text from a server safe to show on a terminal. */
export function printable(text: string): string {
  return text.slice(0, 300).replace(/\p{C}/gu, " ");
}
