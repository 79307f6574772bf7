import { unwatchFile, watchFile } from "node:fs";
import type { IncomingMessage, Server } from "node:http";
import type { Socket } from "node:net";
import { createServer } from "node:tls";
import { log } from "@/lib/console/base/log";
import { problem } from "@/lib/console/http/problem";
import { type Certificate, readCertificate, type TlsFiles } from "./certificate";

const TLS_HANDSHAKE = 0x16;
const HANDSHAKE_TIMEOUT_MS = 30_000;
const RENEWAL_POLL_MS = 1000;

/**
 * Makes the server speak TLS to whoever opens with a handshake. Plain HTTP still reaches it, because this
 * machine's collectors and commands may neither trust the certificate nor find their address in it.
 */
export function acceptTls(server: Server, files: TlsFiles, { cert, key }: Certificate): void {
  const httpListeners = server.listeners("connection");
  const serveHttp = (socket: Socket): void =>
    httpListeners.forEach((listener) => listener.call(server, socket));
  const options = { ALPNProtocols: ["http/1.1"], handshakeTimeout: HANDSHAKE_TIMEOUT_MS };
  const secure = createServer({ cert, key, ...options }, serveHttp);
  secure.on("tlsClientError", (err, socket) => {
    log.debug({ err }, "a TLS handshake failed");
    socket.destroy();
  });

  server.removeAllListeners("connection").on("connection", (socket: Socket) => {
    const drop = (): void => void socket.destroy();
    socket.on("error", drop).setTimeout(HANDSHAKE_TIMEOUT_MS, drop);
    socket.once("readable", () => {
      const first = socket.read() as Buffer | null;
      if (!first) return drop();
      socket.setTimeout(0, drop).unshift(first);
      if (first[0] === TLS_HANDSHAKE) secure.emit("connection", socket);
      else serveHttp(socket);
    });
  });

  const renew = (): void => {
    try {
      const renewed = readCertificate(files);
      secure.setSecureContext({ cert: renewed.cert, key: renewed.key });
      log.info({ valid_to: renewed.leaf.validTo }, "the certificate was renewed");
    } catch (err) {
      log.warn({ err }, "the certificate's files changed, and the old one stays in use");
    }
  };
  for (const file of new Set([files.certFile, files.keyFile])) {
    watchFile(file, { interval: RENEWAL_POLL_MS, persistent: false }, renew);
    server.once("close", () => unwatchFile(file, renew));
  }
}

export function isFromThisMachine({ remoteAddress = "", localAddress }: Socket): boolean {
  return remoteAddress === localAddress || /^(::ffff:)?127\.0\.0\.1$/.test(remoteAddress);
}

/** What a console with TLS says to plain HTTP. Undefined for this machine's own programs, whose traffic never leaves it. */
export function refusePlainHttp(
  { socket, method, url = "", headers }: IncomingMessage,
  origin: string,
): Response | undefined {
  // Not a 400, which tells a collector that its batch can never be delivered.
  if (!isFromThisMachine(socket))
    return problem("forbidden", "This console speaks TLS. Use a URL that starts with https://.");
  // A local collector prints plain links, and a session's cookie needs TLS.
  const isBrowsing = method === "GET" && url.startsWith("/") && headers.accept?.includes("text/html");
  if (!isBrowsing) return undefined;
  return new Response(null, { status: 307, headers: { location: origin + url } });
}
