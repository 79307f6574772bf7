import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { isIPv6, type AddressInfo, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { hashSecret } from "@/lib/console/access/tokens/secret";
import { CLIENT_HEADER, clientAddress } from "@/lib/console/base/client-address";
import { DISK_IS_FULL } from "@/lib/console/base/disk";
import { log } from "@/lib/console/base/log";
import { openRequests } from "@/lib/console/base/request-notes";
import { databaseDisk } from "@/lib/console/base/runtime";
import { problem, problemFor } from "@/lib/console/http/problem";
import { scrapeMetrics } from "@/lib/console/operations/scrape-metrics";
import { codeOf, messageOf, UserError } from "@/lib/node/system/errors";
import { certificateWarnings, readCertificate } from "./certificate";
import type { Environment } from "./environment";
import type { RequestHandler, WebApp } from "./next-app";
import { observeRequest } from "./request-log";
import { screen } from "./screen";
import { addSecurityHeaders } from "./security-headers";
import { acceptTls, isFromThisMachine, refusePlainHttp } from "./tls";

export interface Listener {
  port: number;
  /** Where a browser on this machine reaches it. */
  url: string;
  /** Where this machine's programs reach it: always plain HTTP. */
  localUrl: string;
  notices: string[];
  /** Until this is called, every request gets a 503. */
  open(handler: RequestHandler): void;
  /** Answers new requests with a 503 while those under way finish, then frees the port. */
  close(): Promise<void>;
}

// Longer than the idle time of common proxies and clients, so that they close first.
const KEEP_ALIVE_MS = 75_000;
export const DRAIN_MS = 20_000;
const DISCARD_MS = 5000;

const REASONS: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop what holds it, or choose another with --port",
  EACCES: "this user may not open that port. Choose one above 1023 with --port",
  EADDRNOTAVAIL: "that is not an address of this machine. Check --host",
  ENOTFOUND: "that name does not resolve. Check --host",
};

export async function listen(
  host: string,
  port: number,
  environment: Environment,
  { routeOf }: WebApp,
): Promise<Listener> {
  const { publicOrigin, tls, metricsToken } = environment;
  const certificate = tls && readCertificate(tls);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  if (tls && certificate) acceptTls(server, tls, certificate);
  // The server's own list leaves out those that have not finished a handshake.
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));

  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new UserError(
      `Cannot listen on ${host}:${port}: ${REASONS[codeOf(error) ?? ""] ?? messageOf(error)}.`,
    );
  }
  const bound = server.address() as AddressInfo;
  const reachable = bound.address === "0.0.0.0" || bound.address === "::" ? "127.0.0.1" : host;
  const address = `${isIPv6(reachable) ? `[${reachable}]` : reachable}:${bound.port}`;
  const url = `${tls ? "https" : "http"}://${address}`;
  const origin = publicOrigin ?? url;

  let app: RequestHandler | undefined;
  let isClosing = false;
  const closed = (): Response =>
    problem("unavailable", `The console is ${isClosing ? "shutting down" : "starting"}.`);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const isPlain = tls && !("encrypted" in request.socket);
    const refusal = (isPlain ? refusePlainHttp(request, origin) : undefined) ?? screen(request, environment);
    if (refusal || !app) return send(response, refusal ?? closed());
    if (isScrape(request, metricsToken)) return send(response, await scrapeMetrics());
    if (databaseDisk()?.isStopped) return send(response, diskFullReply(request));
    return app(request, response);
  }

  server.on("request", (request, response) => {
    // Where Prometheus looks by default.
    if (request.url === "/metrics") request.url = "/api/metrics";
    identifyClient(request, environment);
    observeRequest(request, response, routeOf(request.url ?? ""));
    addSecurityHeaders(request, response, publicOrigin?.startsWith("https:") ?? false);
    if (isClosing) response.setHeader("connection", "close");
    response.once("finish", () => discardUnread(request));
    answer(request, response).catch((error: unknown) => send(response, problemFor(error)));
  });

  return {
    port: bound.port,
    url,
    localUrl: `http://${address}`,
    notices: certificate ? certificateWarnings(certificate, origin) : [],
    open: (handler) => void (app = handler),
    async close() {
      [app, isClosing] = [undefined, true];
      await drain();
      server.close();
      for (const socket of sockets) socket.destroy();
      await once(server, "close");
    },
  };
}

/** No page can be made without the database, so a browser gets the cause as text, and tries again. */
function diskFullReply({ url = "" }: IncomingMessage): Response {
  if (url.startsWith("/api/")) return problem("unavailable", DISK_IS_FULL);
  const headers = { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store", refresh: "5" };
  return new Response(DISK_IS_FULL, { status: 503, headers });
}

function identifyClient(
  { headers, socket, url = "" }: IncomingMessage,
  { publicOrigin, trustedProxies }: Environment,
): void {
  // Next refuses a server action whose Origin is not its host, and a proxy may have rewritten Host.
  if (publicOrigin && headers.origin === publicOrigin)
    headers["x-forwarded-host"] = new URL(publicOrigin).host;
  // Next passes a misdirected action on to itself with the client's headers, so that peer vouches for nothing.
  const isPassedOn = "x-action-forwarded" in headers && isFromThisMachine(socket) && !url.startsWith("/api/");
  headers[CLIENT_HEADER] = isPassedOn
    ? "forwarded"
    : clientAddress(socket.remoteAddress ?? "", String(headers["x-forwarded-for"] ?? ""), trustedProxies);
}

/** The metrics token is checked here, so that it opens no route of the app and needs no database. */
function isScrape({ method, url, headers }: IncomingMessage, token: string | undefined): boolean {
  if (!token || method !== "GET" || url !== "/api/metrics") return false;
  return hashSecret(headers.authorization?.replace(/^Bearer +/i, "") ?? "") === hashSecret(token);
}

/** A client that is still sending may not read its refusal until the rest has been taken from it. */
function discardUnread(request: IncomingMessage): void {
  if (request.complete) return;
  request.removeAllListeners("readable").resume();
  setTimeout(() => request.complete || request.socket.destroy(), DISCARD_MS).unref();
}

async function drain(): Promise<void> {
  const begun = [...openRequests().keys()];
  const unfinished = (): number => begun.filter((id) => openRequests().has(id)).length;
  const deadline = Date.now() + DRAIN_MS;
  while (unfinished() > 0 && Date.now() < deadline) await sleep(20);
  if (unfinished() > 0) log.warn({ requests: unfinished() }, "cutting off requests that did not finish");
}

async function send(response: ServerResponse, reply: Response): Promise<void> {
  const body = await reply.text();
  if (response.headersSent) response.destroy();
  else response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(body);
}
