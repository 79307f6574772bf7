import { once } from "node:events";
import { Socket } from "node:net";
import { connect as connectTls, type SecureContext } from "node:tls";
import { hostAndPort } from "@/lib/policy/hosts";
import { lookUp } from "./lookups";
import { readMessage, type Parser } from "./read-message";
import { requestSocksTunnel } from "./socks";
import { fixedAddresses, isAddress, type Target } from "./targets";
import type { Upstream } from "./upstream";

/** How long one address has before the next is tried beside it (RFC 8305). */
const HEAD_START_MS = 250;
const MAX_ADDRESSES = 8;
const MAX_REPLY_BYTES = 16_384;

function tiedTo<T extends Socket>(signal: AbortSignal, socket: T): T {
  const destroy = (): void => void socket.destroy(new Error("the connection was given up"));
  signal.addEventListener("abort", destroy);
  socket.once("close", () => signal.removeEventListener("abort", destroy));
  return socket.on("error", () => socket.destroy());
}

/** Alternates IPv4 and IPv6 addresses, so that a broken family delays the connection only once. */
function alternate(addresses: string[]): string[] {
  const isPreferred = (address: string): boolean => address.includes(":") === addresses[0]?.includes(":");
  const families = [addresses.filter(isPreferred), addresses.filter((address) => !isPreferred(address))];
  return addresses.flatMap((_, index) => families.flatMap((family) => family[index] ?? []));
}

/** Connects to the first of these addresses that answers. The signal also ends the open connection. */
export function dial(addresses: string[], port: number, signal: AbortSignal): Promise<Socket> {
  const untried = alternate(addresses).slice(0, MAX_ADDRESSES);
  const racing = new Set<Socket>();
  let timer: NodeJS.Timeout | undefined;
  return new Promise((resolve, reject) => {
    function tryNext(lastError?: Error): void {
      clearTimeout(timer);
      const host = signal.aborted ? undefined : untried.shift();
      if (host === undefined) {
        if (racing.size === 0) reject(lastError ?? new Error("there is no address to connect to"));
        return;
      }
      const socket = tiedTo(signal, new Socket({ allowHalfOpen: true }));
      racing.add(socket);
      socket.once("error", (error) => racing.delete(socket) && tryNext(error));
      socket.connect({ host, port }, () => {
        clearTimeout(timer);
        for (const other of racing) if (other !== socket) other.destroy();
        racing.clear();
        resolve(socket.setNoDelay());
      });
      timer = setTimeout(tryNext, HEAD_START_MS);
    }
    tryNext();
  });
}

/** Starts TLS as a client, and verifies the server. */
export async function secure(
  socket: Socket,
  host: string,
  signal: AbortSignal,
  secureContext?: SecureContext,
): Promise<Socket> {
  signal.throwIfAborted();
  const secured = tiedTo(
    signal,
    connectTls({ socket, host, servername: isAddress(host) ? "" : host, secureContext }),
  );
  await once(secured, "secureConnect");
  return secured;
}

export async function dialUpstream({ protocol, host, port }: Upstream, signal: AbortSignal): Promise<Socket> {
  const socket = await dial(fixedAddresses(host) ?? (await lookUp(host)), port, signal);
  return protocol === "https" ? secure(socket, host, signal) : socket;
}

/** Header names and values in turn. */
export function authorisationFor({ credentials }: Upstream): string[] {
  if (!credentials) return [];
  const token = Buffer.from(`${credentials.user}:${credentials.password}`).toString("base64");
  return ["Proxy-Authorization", `Basic ${token}`];
}

export function formatHead(firstLine: string, headers: string[]): Buffer {
  const lines = headers.map((text, index) => (index % 2 === 0 ? `${text}: ` : `${text}\r\n`));
  return Buffer.from(`${firstLine}\r\n${lines.join("")}\r\n`, "latin1");
}

const parseStatus: Parser<number> = (bytes) => {
  const end = bytes.indexOf("\r\n\r\n");
  if (end < 0 && bytes.length < MAX_REPLY_BYTES) return undefined;
  const status = /^HTTP\/1\.[01] (\d{3})/.exec(bytes.toString("latin1", 0, Math.max(end, 0)))?.[1];
  if (!status) throw new Error("the upstream proxy did not answer in HTTP");
  return [Number(status), end + 4];
};

/** Asks the upstream proxy at the other end of this socket to join it to the target. */
export async function requestTunnel(socket: Socket, upstream: Upstream, target: Target): Promise<void> {
  if (upstream.protocol === "socks5") return requestSocksTunnel(socket, upstream, target);
  const authority = hostAndPort(target.host, target.port);
  socket.write(
    formatHead(`CONNECT ${authority} HTTP/1.1`, ["Host", authority, ...authorisationFor(upstream)]),
  );
  const status = await readMessage(socket, parseStatus);
  if (status < 200 || status > 299) throw new Error(`the upstream proxy answered ${status}`);
}
