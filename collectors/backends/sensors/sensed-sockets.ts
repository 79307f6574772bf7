import { networkInterfaces } from "node:os";
import type { Endpoint } from "@/collectors/linux/socket-address";
import { isLoopback, isWildcard, normalAddress } from "@/lib/policy/addresses";
import type { Member } from "../sampled/processes";
import type { SocketWatch } from "../sampled/sockets";
import type { Report } from "./reports";

type SocketReport = Extract<Report, { type: "connect" | "send" | "listen" | "bind" }>;

const DNS_PORT = 53;
/** A call that fails before its handshake has no ending to report. */
const MAX_DIALLING = 10_000;

/** Works out who is at the other end of what the tracer reports. */
export class SensedSockets {
  private readonly dialling = new Map<string, { member: Member; remote: Endpoint }>();
  private readonly ownAddresses = Object.values(networkInterfaces()).flatMap((list = []) =>
    list.map(({ address }) => normalAddress(address)),
  );

  constructor(private readonly sockets: SocketWatch) {}

  take(member: Member, { type, socket, address, port }: SocketReport): void {
    const end = { address: normalAddress(address), port };
    if (type === "listen") return this.sockets.noteListener(member, "tcp", end);
    if (type === "bind") return port === 0 ? undefined : this.sockets.noteListener(member, "udp", end);
    if (type === "send") {
      // Nothing tells whether a datagram was received. A local name server is the one receiver that must not pass for none.
      const peer = this.peerAt("udp", end, port === DNS_PORT);
      return this.sockets.noteConnection(
        member,
        { protocol: "udp", remote: end, state: "established" },
        peer,
        false,
      );
    }
    if (this.dialling.size >= MAX_DIALLING) this.dialling.clear();
    this.dialling.set(socket, { member, remote: end });
    // On this machine the answer comes at once, and says whether anything listens.
    if (!this.isLocal(end))
      this.sockets.noteConnection(
        member,
        { protocol: "tcp", remote: end, state: "syn-sent" },
        undefined,
        false,
      );
  }

  dialled(socket: string, succeeded: boolean): void {
    const { member, remote } = this.dialling.get(socket) ?? {};
    this.dialling.delete(socket);
    if (!member || !remote || !(succeeded || this.isLocal(remote))) return;
    const connection = { protocol: "tcp", remote, state: succeeded ? "established" : "close" } as const;
    this.sockets.noteConnection(
      member,
      connection,
      this.peerAt("tcp", remote, succeeded),
      !this.isLocal(remote),
    );
  }

  private isLocal({ address }: Endpoint): boolean {
    return isLoopback(address) || isWildcard(address) || this.ownAddresses.includes(address);
  }

  private peerAt(
    protocol: "tcp" | "udp",
    end: Endpoint,
    isAnswered: boolean,
  ): "job" | "other" | "none" | undefined {
    if (!this.isLocal(end)) return undefined;
    if (this.sockets.hasListened(protocol, end)) return "job";
    return isAnswered ? "other" : "none";
  }
}
