import { Agent } from "node:http";
import type { Socket } from "node:net";
import type { SecureContext } from "node:tls";
import type { Target } from "@/lib/node/net/targets";
import { Refusal } from "../refusal";
import type { ProxyConnection } from "./proxy-connection";

/** The server's side of a tunnel, which has been judged and dialled. */
export interface OpenTunnel {
  connection: ProxyConnection;
  server: Socket;
  /** For when the server has closed its side and the client has not. */
  reopen(): ProxyConnection;
}

/** The server behind an intercepted tunnel. One connection to it is kept for the client's requests. */
export class Origin extends Agent {
  /** The latest. */
  connection: ProxyConnection;
  private unused: Socket | undefined;
  /** Whether a key may be sent without TLS was decided for this address. */
  readonly address: string | undefined;

  /** With `trusted`, the server must prove over TLS that it is `target.host`. */
  constructor(
    readonly target: Target,
    readonly trusted: SecureContext | undefined,
    private readonly tunnel: OpenTunnel,
  ) {
    super({ keepAlive: true, maxSockets: 1 });
    this.connection = tunnel.connection;
    this.address = tunnel.connection.address;
    this.unused = watched(tunnel.server, tunnel.connection);
  }

  override createConnection(_: unknown, done?: (error: Error | null, socket: Socket) => void): undefined {
    this.open().then(
      (socket) => done?.(null, socket),
      (error: Error) => done?.(error, undefined as never),
    );
  }

  private async open(): Promise<Socket> {
    let socket = this.unused;
    this.unused = undefined;
    const connection =
      socket && !socket.destroyed ? this.connection : (this.connection = this.tunnel.reopen());
    if (!socket || socket.destroyed) socket = watched((await connection.open()).socket, connection);
    if (this.trusted)
      return watched(await connection.secure(socket, this.target.host, this.trusted), connection);
    if (connection.address === this.address) return socket;
    connection.end();
    throw new Refusal("failed", `${this.target.host} has another address now. Connect again.`);
  }
}

/** A half-closed socket must not be kept for the next request. */
function watched(socket: Socket, connection: ProxyConnection): Socket {
  return socket.once("end", () => socket.end()).once("close", () => connection.end());
}
