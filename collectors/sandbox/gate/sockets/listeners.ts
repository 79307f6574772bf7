import { readLink } from "@/collectors/linux/files";
import { listProcNumbers } from "@/collectors/linux/proc/read";
import { readSockets, readUnixSockets, type InternetProtocol } from "@/collectors/linux/proc/sockets";
import type { Endpoint } from "@/collectors/linux/socket-address";
import { isLoopback, isWildcard, normalAddress } from "@/lib/policy/addresses";
import type { ProcessTable } from "../processes";
import { SocketFiles } from "./socket-files";

export type Listener = "job" | "other" | "none";

/** A descriptor's link in /proc, and the socket it led to. */
interface Holding {
  link: string;
  socket: string;
}

const MAX_REMEMBERED = 1024;

/** Tells whether a socket on this machine is the job's own. */
export class Listeners {
  /** The kernel's socket tables are slow to read, so an answer stands while the job still holds that socket. */
  private readonly known = new Map<string, Holding>();
  private readonly others = new Map<string, Listener>();
  readonly ownFiles = new SocketFiles();

  constructor(
    private readonly table: ProcessTable,
    private readonly localAddresses: readonly string[],
  ) {}

  /** Undefined for an address of another machine. */
  at(protocol: InternetProtocol, { address, port }: Endpoint): Listener | undefined {
    if (!isLoopback(address) && !this.localAddresses.includes(address)) return undefined;
    const receives = (local: string): boolean =>
      normalAddress(local) === address || (isWildcard(local) && (local === "::" || !address.includes(":")));
    return this.ownerOf(`${protocol} ${address} ${port}`, () =>
      readSockets(protocol)
        .filter(({ state, local }) => (protocol === "udp" || state === "listen") && local.port === port)
        .filter(({ local }) => receives(local.address))
        .map(({ inode }) => inode),
    );
  }

  atAbstractName(name: string): Listener {
    // The kernel's table escapes nothing, so any other name could pass for a row of its own.
    if (!/^[\x20-\x7e]+$/.test(name)) return "other";
    return this.ownerOf(name, () =>
      readUnixSockets()
        .filter(({ path, listening, type }) => path === name && (listening || type === "datagram"))
        .map(({ inode }) => inode),
    );
  }

  /** For when the job may have gained or given up a listener, and now and then for what others do. */
  forget(): void {
    this.known.clear();
    this.others.clear();
  }

  /** For a descriptor that is being shut down, which ends its listening but not its life. */
  forgetSocket(link: string): void {
    const socket = this.known.size > 0 ? readLink(link) : undefined;
    for (const [key, held] of this.known) if (held.socket === socket) this.known.delete(key);
  }

  private ownerOf(key: string, findInodes: () => number[]): Listener {
    const known = this.known.get(key);
    if (known && readLink(known.link) === known.socket) return "job";
    const remembered = this.others.get(key);
    if (remembered) return remembered;

    if (this.known.size + this.others.size >= MAX_REMEMBERED) this.forget();
    const sockets = findInodes().map((inode) => `socket:[${inode}]`);
    const [socket] = sockets;
    const held = socket ? this.socketsHeld() : undefined;
    const link = socket && sockets.every((each) => held?.has(each)) ? held?.get(socket) : undefined;
    if (socket && link) this.known.set(key, { link, socket });
    else this.others.set(key, socket ? "other" : "none");
    return link ? "job" : socket ? "other" : "none";
  }

  private socketsHeld(): Map<string, string> {
    const held = new Map<string, string>();
    for (const pid of this.table.processes.keys()) {
      for (const descriptor of listProcNumbers(`${pid}/fd`)) {
        const link = `/proc/${pid}/fd/${descriptor}`;
        held.set(String(readLink(link)), link);
      }
    }
    return held;
  }
}
