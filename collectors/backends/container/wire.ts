import { Duplex, type Readable, type Writable } from "node:stream";
import { connect, createServer, type TLSSocket } from "node:tls";

/**
 * The shared key is no secret, and only stands in for certificates. The handshake is over before the job starts,
 * and its key exchange is what counts: a job that got hold of the pipes could then break the channel, but not speak on it.
 */
const SHARED = { psk: Buffer.alloc(32, 1), identity: "sandbox-audit" };
const OPTIONS = { minVersion: "TLSv1.3", ALPNProtocols: ["h2"] } satisfies Parameters<
  typeof createServer
>[0] &
  object;

const joined = (readable: Readable, writable: Writable): Duplex =>
  Duplex.from({ readable, writable }).on("error", () => undefined);

export function insideEnd(readable: Readable, writable: Writable): TLSSocket {
  const socket = joined(readable, writable);
  return connect({ ...OPTIONS, socket, pskCallback: () => SHARED, checkServerIdentity: () => undefined });
}

export function outsideEnd(readable: Readable, writable: Writable): Promise<TLSSocket> {
  return new Promise((resolve, reject) => {
    const server = createServer({ ...OPTIONS, pskCallback: () => SHARED.psk }, resolve);
    server.on("tlsClientError", reject).emit("connection", joined(readable, writable));
  });
}
