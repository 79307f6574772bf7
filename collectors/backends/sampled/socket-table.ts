import { readProcText } from "@/collectors/linux/proc/read";
import { readSockets, type InternetSocket } from "@/collectors/linux/proc/sockets";
import type { Endpoint } from "@/collectors/linux/socket-address";
import { isLoopback, isWildcard, normalAddress } from "@/lib/policy/addresses";
import { hostAndPort } from "@/lib/policy/hosts";

const USUAL_CLIENT_PORTS = "32768 60999";

export const spell = ({ address, port }: Endpoint): string => hostAndPort(address, port);

export function isListening({ protocol, state }: InternetSocket): boolean {
  return state === (protocol === "tcp" ? "listen" : "close");
}

export type Listener = Pick<InternetSocket, "protocol" | "local">;

export function listensAt(
  { protocol, local }: Listener,
  by: Pick<InternetSocket, "protocol">,
  at: Endpoint,
): boolean {
  const covers = isWildcard(local.address) || local.address === at.address;
  return protocol === by.protocol && local.port === at.port && covers;
}

/** The TCP and UDP sockets of one network namespace at one moment. */
export class SocketTable {
  readonly sockets: InternetSocket[];
  private readonly listeners: InternetSocket[];
  private readonly byEnds = new Map<string, InternetSocket>();
  private readonly clientPorts: number[];

  constructor(pid: number) {
    const normal = ({ address, port }: Endpoint): Endpoint => ({ address: normalAddress(address), port });
    this.sockets = [...readSockets("tcp", pid), ...readSockets("udp", pid)].map((socket) => ({
      ...socket,
      local: normal(socket.local),
      remote: normal(socket.remote),
    }));
    this.listeners = this.sockets.filter(isListening);
    for (const each of this.sockets) {
      this.byEnds.set(`${each.protocol} ${spell(each.local)} ${spell(each.remote)}`, each);
    }
    const range = readProcText("sys/net/ipv4/ip_local_port_range") ?? USUAL_CLIENT_PORTS;
    this.clientPorts = range.trim().split(/\s+/).map(Number);
  }

  /** Whether the kernel hands this port to sockets that ask for none. */
  isClientPort(port: number): boolean {
    const [first = 0, last = 0] = this.clientPorts;
    return port >= first && port <= last;
  }

  listenerAt(socket: InternetSocket, at: Endpoint): InternetSocket | undefined {
    return this.listeners.find((listener) => listensAt(listener, socket, at));
  }

  /** The other end of a connection within this namespace. */
  peerOf({ protocol, local, remote }: InternetSocket): InternetSocket | undefined {
    return this.byEnds.get(`${protocol} ${spell(remote)} ${spell(local)}`);
  }

  staysHere(socket: InternetSocket): boolean {
    const { local, remote } = socket;
    return isLoopback(remote.address) || remote.address === local.address || !!this.peerOf(socket);
  }
}
