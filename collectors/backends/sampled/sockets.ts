import { getServers } from "node:dns";
import { isIP } from "node:net";
import { readProcLink } from "@/collectors/linux/proc/read";
import type { InternetSocket } from "@/collectors/linux/proc/sockets";
import type { Endpoint } from "@/collectors/linux/socket-address";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import type { EventDetail } from "@/lib/events/types";
import { normalAddress } from "@/lib/policy/addresses";
import type { ConnectAttempt, Decision } from "@/lib/policy/attempt";
import { AllowedNames } from "./allowed-names";
import { judgeConnection, namesAllowedBy } from "./connection-rules";
import { viewOf, type Member } from "./processes";
import { isListening, listensAt, SocketTable, spell, type Listener } from "./socket-table";

/** A job's sockets by inode, each with the first process that holds it. */
export type Holders = ReadonlyMap<number, Member>;

/** `gone`: the other end has closed, and was never seen. */
type Peer = ConnectAttempt["listener"] | "gone";

type Protocol = InternetSocket["protocol"];

const MAX_REMEMBERED_LISTENERS = 1024;

/** Judges the sockets that a job's processes hold, or are reported to use. */
export class SocketWatch {
  /** For each socket still open, the state in which it was last judged. */
  private judged = new Map<number, string>();
  private pastListeners: Listener[] = [];
  private readonly names: AllowedNames;
  private readonly nameServers = getServers().filter(isIP).map(normalAddress);
  private readonly awaitingNames = new Set<Promise<void>>();

  constructor(
    private readonly recorder: EventRecorder,
    private readonly source: () => EventDetail,
  ) {
    this.names = new AllowedNames(namesAllowedBy(recorder.evaluator.policy));
  }

  update(holders: Holders): void {
    this.judged = new Map([...this.judged].filter(([inode]) => holders.has(inode)));
    const pids = [...new Set(holders.values())].map(({ stat }) => viewOf(stat));
    const namespaces = new Map(pids.map((pid) => [readProcLink(`${pid}/ns/net`), pid]));
    for (const pid of namespaces.values()) {
      const table = new SocketTable(pid);
      for (const socket of table.sockets) {
        const member = holders.get(socket.inode);
        const stage = `${spell(socket.remote)} ${socket.state === "syn-sent"}`;
        if (!member || this.judged.get(socket.inode) === stage) continue;
        const wasDialling = this.judged.get(socket.inode) === `${spell(socket.remote)} true`;
        this.judged.set(socket.inode, stage);
        if (isListening(socket)) this.judgeListener(member, socket, table);
        else if (wasDialling || !this.wasAccepted(socket, table)) {
          this.noteConnection(member, socket, this.peerOf(socket, table, holders), wasDialling);
        }
      }
    }
  }

  /** Resolves once every connection that was seen has been recorded. */
  async settled(): Promise<void> {
    await Promise.all(this.awaitingNames);
  }

  hasListened(protocol: Protocol, at: Endpoint): boolean {
    return this.pastListeners.some((listener) => listensAt(listener, { protocol }, at));
  }

  noteUnixConnection(member: Member, path: string, isOwn: boolean): void {
    const facts = { protocol: "unix", listener: isOwn ? "job" : "other" } as const;
    const decision = this.recorder.evaluator.judge({ kind: "net_connect", path, ...facts });
    this.record(member, "net_connect", `unix:${path}`, decision, { op: "connect", ...facts });
  }

  private judgeListener(member: Member, { protocol, local }: InternetSocket, table: SocketTable): void {
    // Sending a datagram binds a socket too.
    if (protocol === "udp" && table.isClientPort(local.port)) this.remember({ protocol, local });
    else this.noteListener(member, protocol, local);
  }

  private remember(listener: Listener): void {
    this.pastListeners = [...this.pastListeners.slice(-MAX_REMEMBERED_LISTENERS), listener];
  }

  noteListener(member: Member, protocol: Protocol, local: Endpoint): void {
    this.remember({ protocol, local });
    const decision = this.recorder.evaluator.judge({ kind: "net_listen", ...local });
    this.record(member, "net_listen", spell(local), decision, { op: "listen", protocol });
    if (decision.rule !== "loopback_only") return;
    const message = `The job listens on ${spell(local)}, and watching cannot keep that to loopback.`;
    this.recorder.degrade({ id: "open_listener", message });
  }

  /** The kernel does not say which end dialled. */
  private wasAccepted(socket: InternetSocket, table: SocketTable): boolean {
    const { local, remote, state } = socket;
    if (state === "syn-sent") return false;
    if (table.listenerAt(socket, local)) return true;
    if (table.staysHere(socket) && table.listenerAt(socket, remote)) return false;
    if (this.hasListened(socket.protocol, local)) return true;
    return !table.isClientPort(local.port) && table.isClientPort(remote.port);
  }

  private peerOf(socket: InternetSocket, table: SocketTable, holders: Holders): Peer {
    if (!table.staysHere(socket)) return undefined;
    const ends = [table.peerOf(socket), table.listenerAt(socket, socket.remote)];
    const inodes = ends.flatMap((end) => end?.inode || []);
    if (inodes.some((inode) => holders.has(inode))) return "job";
    if (inodes.length > 0) return "other";
    if (this.hasListened(socket.protocol, socket.remote)) return "job";
    if (socket.protocol === "udp") return "none";
    // The connection is up but its other end is not on this machine, so a firewall rule has redirected it.
    return socket.state === "established" && !ends[0] ? "other" : "gone";
  }

  /** `wasDialling` says that its attempt has been recorded already, and it has now succeeded. */
  noteConnection(
    member: Member,
    socket: Pick<InternetSocket, "protocol" | "remote" | "state">,
    peer: Peer,
    wasDialling: boolean,
  ): void {
    const { protocol, remote, state } = socket;
    // Resolvers connect to port 0 to learn a route, and send nothing.
    const listener = remote.port === 0 ? "none" : peer === "gone" ? undefined : peer;
    const attempt = { kind: "net_connect", protocol, ...remote, listener } as const;
    const succeeded = state !== "syn-sent" && peer !== "gone" && listener !== "none";
    const seen = { attempt, succeeded, toNameServer: this.nameServers.includes(remote.address) };
    const { evaluator, enforcing } = this.recorder;
    const decision = judgeConnection(evaluator, seen, enforcing);
    if (wasDialling && (decision.allowed || decision.needsName)) return;

    const detail = { op: "connect", protocol, address: remote.address, listener, state };
    if (!decision.needsName) return this.record(member, "net_connect", spell(remote), decision, detail);
    const recorded = this.names.nameOf(remote.address).then((host) => {
      this.awaitingNames.delete(recorded);
      const final = host === undefined ? decision : evaluator.judge({ ...attempt, host });
      const naming = host === undefined ? { name_unknown: true } : { host };
      this.record(member, "net_connect", spell(remote), final, { ...detail, ...naming });
    });
    this.awaitingNames.add(recorded);
  }

  private record(
    { stat, program, argv }: Member,
    kind: "net_connect" | "net_listen",
    target: string,
    decision: Decision,
    facts: EventDetail,
  ): void {
    const detail = { ...facts, program, ...(decision.allowed ? {} : { argv }), ...this.source() };
    this.recorder.record({ kind, target, pid: stat.pid, detail }, decision, "none");
  }
}
