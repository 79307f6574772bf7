import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { isIPv6, type AddressInfo } from "node:net";
import { codeOf, messageOf, UserError } from "@/collectors/errors";
import { CLIENT_HEADER, clientAddress } from "@/lib/http/client-address";
import { problem, problemFor } from "@/lib/http/problem";
import { CROSS_SITE, isCrossSite } from "@/lib/http/same-origin";
import type { Environment } from "./environment";
import type { RequestHandler } from "./next-app";
import { addSecurityHeaders } from "./security-headers";

export interface Listener {
  port: number;
  /** Where this machine reaches it. */
  url: string;
  /** Until this is called, every request gets a 503. */
  open(handler: RequestHandler): void;
  close(): Promise<void>;
}

// Longer than the idle time of common proxies and clients, so that they close first.
const KEEP_ALIVE_MS = 75_000;
const DRAIN_MS = 5000;

const REASONS: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop what holds it, or choose another with --port",
  EACCES: "this user may not open that port. Choose one above 1023 with --port",
  EADDRNOTAVAIL: "that is not an address of this machine. Check --host",
  ENOTFOUND: "that name does not resolve. Check --host",
};

export async function listen(
  host: string,
  port: number,
  { publicOrigin, trustedProxies }: Environment,
): Promise<Listener> {
  let app: RequestHandler | undefined;
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (request, response) => {
    addSecurityHeaders(request, response, publicOrigin?.startsWith("https:") ?? false);
    const refusal = screen(request, publicOrigin);
    if (refusal || !app)
      return void send(response, refusal ?? problem("unavailable", "The console is starting."));
    // Next refuses a server action whose Origin is not its host, and a proxy may have rewritten Host.
    if (publicOrigin && request.headers.origin === publicOrigin) {
      request.headers["x-forwarded-host"] = new URL(publicOrigin).host;
    }
    const forwardedFor = String(request.headers["x-forwarded-for"] ?? "");
    // Next passes a misdirected action on to itself with the client's headers, so that peer vouches for nothing.
    request.headers[CLIENT_HEADER] =
      "x-action-forwarded" in request.headers
        ? "forwarded"
        : clientAddress(request.socket.remoteAddress ?? "", forwardedFor, trustedProxies);
    app(request, response).catch((error: unknown) => send(response, problemFor(error)));
  });

  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new UserError(
      `Cannot listen on ${host}:${port}: ${REASONS[codeOf(error) ?? ""] ?? messageOf(error)}.`,
    );
  }
  const bound = server.address() as AddressInfo;
  const reachable = bound.address === "0.0.0.0" || bound.address === "::" ? "127.0.0.1" : host;

  return {
    port: bound.port,
    url: `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${bound.port}`,
    open: (handler) => void (app = handler),
    async close() {
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await once(server.close(), "close");
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}

/** Refuses what Next would answer with a bare error before any route could. */
function screen(
  { method = "", url = "", headers }: IncomingMessage,
  publicOrigin?: string,
): Response | undefined {
  if (!/^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/.test(method)) {
    return problem("method_not_allowed", `No route takes ${method}.`);
  }
  if (!url.startsWith("/")) return problem("bad_request", "The request's target must be a path.");
  // A server action is a POST to a page. Routes check for themselves, since they let tokens through.
  const mayBeAction = method === "POST" && (!url.startsWith("/api/") || "next-action" in headers);
  if (mayBeAction && isCrossSite((name) => headers[name]?.toString(), publicOrigin)) {
    return problem("forbidden", CROSS_SITE);
  }
  try {
    decodeURIComponent(url.replace(/\?.*/s, ""));
    return undefined;
  } catch {
    return problem("bad_request", "The path has a malformed percent escape.");
  }
}

async function send(response: ServerResponse, reply: Response): Promise<void> {
  const body = await reply.text();
  if (response.headersSent) response.destroy();
  else response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(body);
}
