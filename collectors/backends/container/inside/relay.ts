import type { RemoteInfo } from "node:dgram";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { Claims, type Claim } from "@/collectors/sandbox/network/claims";
import { LOOPBACK, type ServicePorts } from "@/collectors/sandbox/network/service-ports";
import { CLAIM_HEADER, splice, STREAM, type Report } from "../protocol";

/** More lookups than this at once get no answer, as from a busy server. */
const MAX_OPEN_QUERIES = 4096;

export type OpenStream = (path: string, headers?: object) => Duplex;

/** Stands in for the proxy and the resolver, and passes to the real ones whatever the gate vouches for. */
export class Relay {
  readonly claims = new Claims();
  private readonly askers = new Map<number, number>();
  private queries = 0;

  constructor(
    private readonly listeners: ServicePorts["listeners"],
    private readonly send: (report: Report) => Promise<void>,
    private readonly open: OpenStream,
  ) {
    listeners.proxy.on("connection", (socket) => this.accept(socket, "proxy"));
    listeners.resolver.on("connection", (socket) => this.accept(socket, "resolver"));
    listeners.datagrams.on("message", (packet, sender) => this.ask(packet, sender));
  }

  answer(id: number, packet: string): void {
    const port = this.askers.get(id);
    if (port) this.listeners.datagrams.send(Buffer.from(packet, "base64"), port, LOOPBACK, () => undefined);
    this.askers.delete(id);
  }

  private async accept(socket: Socket, service: Claim["service"]): Promise<void> {
    socket.on("error", () => socket.destroy());
    const claim = await this.claims.takeFor("tcp", service, socket.remoteAddress, socket.remotePort);
    if (!claim || socket.destroyed) return void socket.destroy();
    splice(
      socket,
      this.open(STREAM.connection, { [CLAIM_HEADER]: encodeURIComponent(JSON.stringify(claim)) }),
    );
  }

  private async ask(packet: Buffer, { address, port }: RemoteInfo): Promise<void> {
    const claim = await this.claims.takeFor("udp", "resolver", address, port);
    if (!claim) return;
    const id = ++this.queries;
    this.askers.set(id, port);
    this.askers.delete(id - MAX_OPEN_QUERIES);
    await this.send({ type: "query", id, packet: packet.toString("base64"), claim });
  }
}
