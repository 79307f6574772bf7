import ipaddr from "ipaddr.js";

/** A public address by its range, but every Azure machine's own host answers there. */
const AZURE_PLATFORM = "168.63.129.16";
/** Beside Azure, these are Alibaba Cloud, and AWS over IPv6. */
const METADATA_ADDRESSES = [AZURE_PLATFORM, "100.100.100.200", "fd00:ec2::254"];

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/** The address that packets really go to: IPv4 for its mapped and NAT64 spellings. */
function parse(text: string): Address {
  const address = ipaddr.process(text);
  return address.range() === "rfc6052" ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}

export function normalAddress(text: string): string {
  return ipaddr.process(text).toString();
}

export function isLoopback(text: string): boolean {
  return ipaddr.process(text).range() === "loopback";
}

export function isWildcard(text: string): boolean {
  return text === "0.0.0.0" || text === "::";
}

export const STAND_IN_PREFIX = "127.199.";

/** Whether the address was made up for a name that only the upstream proxy can resolve. */
export function isStandIn(address: string): boolean {
  return address.startsWith(STAND_IN_PREFIX);
}

/** Loopback, private, link-local (where cloud metadata lives), multicast or reserved. */
export function isInternal(text: string): boolean {
  const address = parse(text);
  return address.range() !== "unicast" || address.toString() === AZURE_PLATFORM;
}

/** Where cloud metadata lives: link-local, and the few other addresses that providers use for it. */
export function isInfrastructure(text: string): boolean {
  const address = parse(text);
  return address.range() === "linkLocal" || METADATA_ADDRESSES.includes(address.toString());
}

/** The ranges that share all the bytes which lead here. */
interface RangeNode {
  /** Those that end within the next byte, by `rangeKey`. */
  entries: Map<number, string>;
  /** Bit N is set when one of them takes N bits of that byte. */
  lengths: number;
  children: Map<number, RangeNode>;
}

const ANY_PORT = 0;

function rangeOf(entry: string): { bytes: number[]; prefixLength: number; port: number } {
  const withPort = /^(\[.*|[^:]*):(\d+)$/.exec(entry);
  const [text = "", length] = (withPort?.[1] ?? entry).replace(/[[\]]/g, "").split("/");
  const bytes = parse(text).toByteArray();
  const writtenBits = text.includes(":") ? 128 : 32;
  const prefixLength = Math.max(0, Number(length ?? writtenBits) - (writtenBits - bytes.length * 8));
  return { bytes, prefixLength, port: Number(withPort?.[2] ?? ANY_PORT) };
}

function rangeKey(byte: number, bits: number, port: number): number {
  return (((0x100 | byte) >> (8 - bits)) << 16) | port;
}

function childOf(parent: Pick<RangeNode, "children">, key: number): RangeNode {
  let child = parent.children.get(key);
  if (!child) parent.children.set(key, (child = { entries: new Map(), lengths: 0, children: new Map() }));
  return child;
}

/** Addresses and CIDRs, each for one port or for all. A look-up takes a step for each byte of the address. */
export class AddressSet {
  /** By the number of bytes in an address. */
  private readonly families: Pick<RangeNode, "children"> = { children: new Map() };

  constructor(entries: readonly string[]) {
    for (const entry of entries) {
      const { bytes, prefixLength, port } = rangeOf(entry);
      const wholeBytes = Math.max(0, Math.ceil(prefixLength / 8) - 1);
      const node = bytes.slice(0, wholeBytes).reduce(childOf, childOf(this.families, bytes.length));
      const bits = prefixLength - wholeBytes * 8;
      node.lengths |= 1 << bits;
      node.entries.set(rangeKey(bytes[wholeBytes] ?? 0, bits, port), entry);
    }
  }

  /** The entries that cover all of another. */
  covering(entry: string): string[] {
    const { bytes, prefixLength, port } = rangeOf(entry);
    return this.around(bytes, prefixLength, port);
  }

  /** The narrowest entry that covers this address and port. */
  find(text: string, port: number): string | undefined {
    if (this.families.children.size === 0) return undefined;
    return this.around(parse(text).toByteArray(), Infinity, port).at(-1);
  }

  /** The entries that cover a range, widest first. */
  private around(bytes: number[], prefixLength: number, port: number): string[] {
    const found: string[] = [];
    const ports = port === ANY_PORT ? [port] : [ANY_PORT, port];
    let node = this.families.children.get(bytes.length);
    for (const [index, byte] of bytes.entries()) {
      if (!node) break;
      for (let bits = 0; node.lengths >> bits !== 0 && index * 8 + bits <= prefixLength; bits++) {
        if ((node.lengths & (1 << bits)) === 0) continue;
        for (const each of ports) {
          const entry = node.entries.get(rangeKey(byte, bits, each));
          if (entry !== undefined) found.push(entry);
        }
      }
      node = node.children.get(byte);
    }
    return found;
  }
}
