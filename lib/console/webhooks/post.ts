import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import type { Socket } from "node:net";
import manifest from "@/package.json";
import { basicAuthorisation } from "./url";

const MAX_REPLY_BYTES = 4096;

export interface Reply {
  status: number;
  retryAfter: string | undefined;
  /** The start of the body. */
  text: string;
}

/** One request on a connection that is already open, so nothing here resolves a name or follows a redirect. */
export async function post(
  socket: Socket,
  url: URL,
  headers: Record<string, string>,
  body: string,
): Promise<Reply> {
  const authorization = basicAuthorisation(url);
  const outgoing = request({
    createConnection: () => socket.resume(),
    method: "POST",
    path: url.pathname + url.search,
    headers: {
      host: url.host,
      "user-agent": `sandbox-audit/${manifest.version}`,
      "content-type": "application/json",
      "content-length": Buffer.byteLength(body),
      ...(authorization && { authorization }),
      ...headers,
    },
  });
  // Node closes the socket at a 101, and reports neither a response nor an error.
  outgoing.on("close", () => outgoing.emit("error", new Error("the connection was closed")));
  outgoing.on("error", () => undefined).end(body);
  const [incoming] = (await once(outgoing, "response")) as [IncomingMessage];
  return {
    status: incoming.statusCode ?? 0,
    retryAfter: incoming.headers["retry-after"],
    text: await readStart(incoming),
  };
}

async function readStart(incoming: IncomingMessage): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of incoming) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length >= MAX_REPLY_BYTES) break;
    }
  } catch {
    // The status is the answer, whatever becomes of the body.
  }
  return bytes.toString("utf8", 0, MAX_REPLY_BYTES);
}
