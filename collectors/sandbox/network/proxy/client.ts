import { STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { formatHead } from "@/lib/node/net/dial";
import type { Claim } from "../claims";
import type { Interception } from "../interception/interception";
import { Refusal } from "../refusal";
import type { Origin } from "./origin";
import type { ProxyConnection, Request } from "./proxy-connection";

/** One connection from the job. */
export interface Client {
  socket: Socket;
  claim: Claim;
  interception: Interception | undefined;
  /** Set when it is the inside of a tunnel, whose requests all go there. */
  origin?: Origin;
  /** Reads the HTTP requests inside its tunnel from this socket. */
  serveInside(socket: Socket, origin: Origin): void;
  /** Throws a Refusal when the job has too many. It ends with the client's connection at the latest. */
  begin(request: Request): ProxyConnection;
  /** The job is being killed. Even a closed connection would let it move on to its next step. */
  isHalted(): boolean;
}

export interface Answer {
  status: number;
  /** Names and values in turn. */
  headers: string[];
  body: string;
}

export function answerOf(status: number, line: string): Answer {
  const body = `${line}\n`;
  return { status, headers: ["Content-Type", "text/plain", "Content-Length", String(body.length)], body };
}

export function answerTo(error: unknown): Answer {
  if (error instanceof Refusal) return answerOf(error.outcome === "denied" ? 403 : 502, error.message);
  return answerOf(502, "sandbox-audit: the request could not be forwarded.");
}

export function formatAnswer({ status, headers, body }: Answer): Buffer {
  const head = formatHead(`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, [...headers, "Connection", "close"]);
  return Buffer.concat([head, Buffer.from(body)]);
}

/** Sends a final reply and keeps reading: closing with unread data would reset the connection and lose the reply. */
export function hangUp(client: Client, lastWords: Buffer): void {
  if (!client.isHalted()) client.socket.end(lastWords).resume();
}
