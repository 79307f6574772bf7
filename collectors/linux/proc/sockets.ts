import { SocketAddress } from "node:net";
import { SOCK_DGRAM, SOCK_SEQPACKET, SOCK_STREAM } from "../constants";
import type { Endpoint } from "../socket-address";
import { readProcText } from "./read";

export type InternetProtocol = "tcp" | "udp";

/** In the kernel's order, from 1. A UDP socket is `established` once connected, and `close` until then. */
const STATES = [
  "established",
  "syn-sent",
  "syn-received",
  "fin-wait-1",
  "fin-wait-2",
  "time-wait",
  "close",
  "close-wait",
  "last-ack",
  "listen",
  "closing",
] as const;
export type SocketState = (typeof STATES)[number] | "unknown";

export interface InternetSocket {
  protocol: InternetProtocol;
  /** 0 when no process holds the socket. */
  inode: number;
  state: SocketState;
  local: Endpoint;
  remote: Endpoint;
}

export interface UnixSocket {
  inode: number;
  type: "stream" | "datagram" | "seqpacket" | "unknown";
  listening: boolean;
  /** An abstract name starts with `@`. */
  path?: string;
}

/** Every IPv4 and IPv6 socket in the network namespace of `pid`. Inodes tie them to `readOpenFiles`. */
export function readSockets(protocol: InternetProtocol, pid: number | "self" = "self"): InternetSocket[] {
  const sockets: InternetSocket[] = [];
  for (const table of [protocol, `${protocol}6`]) {
    const rows = (readProcText(`${pid}/net/${table}`) ?? "").split("\n").slice(1);
    for (const row of rows) {
      const [, local, remote, state, , , , , , inode] = row.trim().split(/\s+/);
      if (!local || !remote || !state || !inode) continue;
      sockets.push({
        protocol,
        inode: Number(inode),
        state: STATES[parseInt(state, 16) - 1] ?? "unknown",
        local: parseEndpoint(local),
        remote: parseEndpoint(remote),
      });
    }
  }
  return sockets;
}

function parseEndpoint(text: string): Endpoint {
  const [hexAddress = "", hexPort = ""] = text.split(":");
  // Printed as 32-bit words in the machine's byte order, which is little-endian on x64 and arm64.
  const bytes = Buffer.from(hexAddress, "hex").swap32();
  return { address: bytes.length === 4 ? bytes.join(".") : formatIpv6(bytes), port: parseInt(hexPort, 16) };
}

function formatIpv6(bytes: Buffer): string {
  const address = bytes.toString("hex").replace(/.{4}(?!$)/g, "$&:");
  return new SocketAddress({ family: "ipv6", address }).address;
}

const UNIX_TYPES: Record<number, UnixSocket["type"]> = {
  [SOCK_STREAM]: "stream",
  [SOCK_DGRAM]: "datagram",
  [SOCK_SEQPACKET]: "seqpacket",
};
const __SO_ACCEPTCON = 0x10000;
const UNIX_ROW =
  /^[0-9a-f]+: [0-9A-F]{8} [0-9A-F]{8} ([0-9A-F]{8}) ([0-9A-F]{4}) [0-9A-F]{2} +(\d+)(?: (.*))?$/s;

/** Every Unix socket in the network namespace of `pid`. */
export function readUnixSockets(pid: number | "self" = "self"): UnixSocket[] {
  const sockets: UnixSocket[] = [];
  for (const line of (readProcText(`${pid}/net/unix`) ?? "").split("\n").slice(1, -1)) {
    const row = UNIX_ROW.exec(line);
    if (!row) {
      // The kernel does not escape a newline in a path.
      const previous = sockets.at(-1);
      if (previous) previous.path = `${previous.path ?? ""}\n${line}`;
      continue;
    }
    const [, flags = "", type = "", inode, path] = row;
    sockets.push({
      inode: Number(inode),
      type: UNIX_TYPES[parseInt(type, 16)] ?? "unknown",
      listening: (parseInt(flags, 16) & __SO_ACCEPTCON) !== 0,
      ...(path ? { path } : {}),
    });
  }
  return sockets;
}
