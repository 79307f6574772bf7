import ipaddr from "ipaddr.js";
import { cString, decodeBytes } from "./byte-strings";
import { AF_INET, AF_INET6, AF_UNIX, AF_UNSPEC } from "./constants";

export interface Endpoint {
  address: string;
  port: number;
}

export type SocketAddress =
  | ({ family: "internet" } & Endpoint)
  /** An abstract name starts with `@`, and an unnamed socket has an empty one. */
  | { family: "unix"; path: string; abstract: boolean }
  | { family: "none" };

export const MAX_ADDRESS_BYTES = 128;
const PORT_AT = 2;
const IPV4 = { at: 4, end: 8, size: 16 } as const;
const IPV6 = { at: 8, end: 24, size: 28 } as const;
const UNIX_PATH = { at: 2, end: 110 } as const;

/** `assumed` is the family that the kernel takes AF_UNSPEC for, as it does when sending UDP. */
export function parseSocketAddress(bytes: Buffer, assumed: number = AF_UNSPEC): SocketAddress {
  const family = bytes.length < 2 ? AF_UNSPEC : bytes.readUInt16LE(0) || assumed;
  const layout = family === AF_INET ? IPV4 : family === AF_INET6 ? IPV6 : undefined;
  if (layout && bytes.length >= layout.end) {
    const parsed = ipaddr.fromByteArray([...bytes.subarray(layout.at, layout.end)]);
    const address = ipaddr.process(parsed.toString()).toString();
    return { family: "internet", address, port: bytes.readUInt16BE(PORT_AT) };
  }
  if (family !== AF_UNIX) return { family: "none" };
  const name = bytes.subarray(UNIX_PATH.at, UNIX_PATH.end);
  if (name[0] === 0) return { family: "unix", path: decodeBytes(name).replaceAll("\0", "@"), abstract: true };
  const end = name.indexOf(0);
  return { family: "unix", path: decodeBytes(name, 0, end < 0 ? name.length : end), abstract: false };
}

/** For a socket of this family. An IPv6 socket reaches an IPv4 address by its mapped form. */
export function internetAddress(family: number, { address, port }: Endpoint): Buffer {
  const layout = family === AF_INET ? IPV4 : IPV6;
  const parsed = ipaddr.parse(address);
  const fitted = layout === IPV6 && parsed instanceof ipaddr.IPv4 ? parsed.toIPv4MappedAddress() : parsed;
  const bytes = Buffer.alloc(layout.size);
  bytes.writeUInt16LE(family);
  bytes.writeUInt16BE(port, PORT_AT);
  bytes.set(fitted.toByteArray(), layout.at);
  return bytes;
}

export function unixAddress(path: string): Buffer {
  return Buffer.concat([Buffer.of(AF_UNIX, 0), cString(path)]);
}
