import { createSocket, type Socket as DatagramSocket } from "node:dgram";
import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import type { Claim } from "@/collectors/sandbox/network/claims";
import type { NetworkService } from "@/collectors/sandbox/network/service";
import { LOOPBACK } from "@/collectors/sandbox/network/service-ports";
import { splice } from "./protocol";

const QUERY_PATIENCE_MS = 30_000;
const MAX_OPEN_QUERIES = 256;

/** Brings what the gate inside has vouched for to the run's proxy and resolver, which judge it as any other. */
export class Bridge {
  private readonly queries = new Set<DatagramSocket>();

  constructor(private readonly network: NetworkService) {}

  connect(stream: Duplex, claim: Claim): void {
    const { proxy, resolverTcp } = this.network.ports;
    const port = claim.service === "proxy" ? proxy : resolverTcp;
    const socket = connect({ host: LOOPBACK, port, allowHalfOpen: true, noDelay: true }).unref();
    socket.once("connect", () =>
      this.network.claim({ ...claim, protocol: "tcp", sourcePort: socket.localPort ?? 0 }),
    );
    splice(stream, socket);
  }

  /** Undefined when no answer comes. */
  async ask(packet: Buffer, claim: Claim): Promise<Buffer | undefined> {
    if (this.queries.size >= MAX_OPEN_QUERIES) return undefined;
    const socket = createSocket("udp4").unref();
    this.queries.add(socket);
    try {
      socket.connect(this.network.ports.resolverUdp, LOOPBACK);
      await once(socket, "connect");
      this.network.claim({
        ...claim,
        protocol: "udp",
        service: "resolver",
        sourcePort: socket.address().port,
      });
      socket.send(packet);
      return (await once(socket, "message", { signal: AbortSignal.timeout(QUERY_PATIENCE_MS) }))[0] as Buffer;
    } catch {
      return undefined;
    } finally {
      this.queries.delete(socket);
      socket.close();
    }
  }
}
