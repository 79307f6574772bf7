import { createServer, ServerResponse, type IncomingMessage, type Server } from "node:http";
import type { Socket } from "node:net";
import { formatHead } from "@/lib/node/net/dial";
import { readMessage } from "@/lib/node/net/read-message";
import { readSocksRequest, SOCKS_VERSION } from "@/lib/node/net/socks";
import { readAuthority } from "@/lib/node/net/targets";
import { Upstreams } from "@/lib/node/net/upstream";
import type { Claim } from "../claims";
import { Refusal } from "../refusal";
import type { NetworkHooks } from "../service";
import { answerOf, formatAnswer, hangUp, type Client } from "./client";
import { forward, withoutHeaders } from "./forward";
import { ProxyConnection } from "./proxy-connection";
import { MAX_SNIFFED_BYTES } from "./sniff-host";
import { tunnel } from "./tunnel";

/** Pipelined requests could open many from one connection. */
const MAX_CONNECTIONS = 1024;
/** Inside a tunnel, requests queue for one connection. */
const MAX_PIPELINED = 64;

/** Serves HTTP, CONNECT, SOCKS5 and redirected connections, all on one port. */
export class Proxy {
  private readonly upstreams = new Upstreams();
  private readonly connections = new Set<ProxyConnection>();
  private readonly clients = new WeakMap<Socket, Client>();
  private readonly unanswered = new WeakMap<Socket, number>();
  /** It only parses: connections are handed to it once they are known to be the job's. */
  private readonly http: Server;
  private closed = false;

  constructor(private readonly hooks: NetworkHooks) {
    const options = {
      maxHeaderSize: MAX_SNIFFED_BYTES,
      requireHostHeader: false,
      keepAliveTimeout: 0,
      requestTimeout: 0,
    };
    // Otherwise a client that half-closes after its request loses the reply.
    this.http = Object.assign(createServer(options), { httpAllowHalfOpen: true });
    this.http.on("request", (request, response) => {
      const { socket } = request;
      const count = (change: number): number =>
        this.unanswered.set(socket, (this.unanswered.get(socket) ?? 0) + change).get(socket) ?? 0;
      if (count(1) > MAX_PIPELINED && this.clients.get(socket)?.origin) return void socket.destroy();
      response.once("close", () => count(-1));
      this.withClient(request, (client) => forward(client, request, response));
    });
    this.http.on("connect", (request, _, head) => {
      this.withClient(request, (client) => this.connect(client, request, head));
    });
    this.http.on("upgrade", (request, _, head) => {
      this.withClient(request, (client) => this.upgrade(client, request, head));
    });
  }

  async serve(socket: Socket, claim: Claim): Promise<void> {
    const client = this.clientFor(socket, claim);
    if (client.isHalted()) return;
    if (claim.destination) {
      const { hosts, address, port } = claim.destination;
      return tunnel(client, { via: "redirect", host: hosts[0] ?? address, port });
    }
    if (await readMessage(socket, (bytes) => [bytes[0] === SOCKS_VERSION, 0])) {
      const target = await readSocksRequest(socket);
      if (target && !client.isHalted()) await tunnel(client, { via: "socks5", ...target });
    } else {
      this.clients.set(socket, client);
      this.parseHttp(socket);
    }
  }

  close(): void {
    this.closed = true;
    for (const connection of this.connections) connection.end();
  }

  private clientFor(socket: Socket, claim: Claim): Client {
    const own = new Set<ProxyConnection>();
    socket.once("close", () => {
      for (const connection of own) if (!connection.isDraining()) connection.end();
    });
    const client: Client = {
      socket,
      claim,
      interception: this.hooks.interception,
      serveInside: (inside, origin) => {
        this.clients.set(inside, { ...client, socket: inside, origin });
        this.parseHttp(inside);
      },
      isHalted: () => this.closed || this.hooks.recorder.cause !== undefined,
      begin: (request) => {
        if (this.connections.size >= MAX_CONNECTIONS) {
          const message = `The job may have ${MAX_CONNECTIONS} connections through the proxy at a time.`;
          this.hooks.recorder.limitReached("network_connections", message);
          throw new Refusal("failed", message);
        }
        const connection: ProxyConnection = new ProxyConnection(
          this.hooks,
          this.upstreams,
          claim,
          request,
          () => {
            for (const set of [own, this.connections]) set.delete(connection);
          },
        );
        for (const set of [own, this.connections]) set.add(connection);
        // A client that has already gone still gets its attempt judged and recorded.
        if (socket.destroyed) setImmediate(() => connection.end());
        return connection;
      },
    };
    return client;
  }

  private parseHttp(socket: Socket): void {
    this.http.emit("connection", socket);
    socket.resume();
  }

  private withClient({ socket }: IncomingMessage, handle: (client: Client) => Promise<void>): void {
    const client = this.clients.get(socket);
    if (!client || client.isHalted()) socket.pause();
    else handle(client).catch(() => socket.destroy());
  }

  private async connect(client: Client, { url = "", method }: IncomingMessage, head: Buffer): Promise<void> {
    client.socket.pause().unshift(head);
    const target = client.origin ? undefined : readAuthority(url);
    if (target) return tunnel(client, { via: "connect", method, ...target });
    hangUp(client, formatAnswer(answerOf(400, "sandbox-audit: CONNECT needs a host and a port.")));
  }

  private async upgrade(client: Client, request: IncomingMessage, head: Buffer): Promise<void> {
    const { socket } = client;
    const { upgrade = "", "content-length": length = "0", "transfer-encoding": encoding } = request.headers;
    socket.pause().unshift(head);
    // An upgrade is only an offer. HTTP/2 would carry later requests past the check, and a body needs parsing.
    if (/h2/i.test(upgrade) || length !== "0" || encoding) {
      const firstLine = `${request.method} ${request.url} HTTP/${request.httpVersion}`;
      socket.unshift(formatHead(firstLine, withoutHeaders(request.rawHeaders, ["upgrade"])));
      return void process.nextTick(() => this.parseHttp(socket));
    }
    const response = new ServerResponse(request);
    response.shouldKeepAlive = false;
    response.assignSocket(socket);
    // No server stands behind this response to tell it so.
    socket.on("drain", () => response.emit("drain"));
    response.once("finish", () => socket.end().resume());
    await forward(client, request, response, upgrade);
  }
}
