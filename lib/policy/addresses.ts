import ipaddr from "ipaddr.js";

/** A public address by its range, but every Azure machine's own host answers there. */
const AZURE_PLATFORM = "168.63.129.16";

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

function networkKey(address: Address, prefixLength: number, port: string): string {
  const bytes = address.toByteArray();
  const value = bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
  return `${bytes.length} ${prefixLength} ${value >> BigInt(bytes.length * 8 - prefixLength)} ${port}`;
}

function rangeOf(entry: string): { address: Address; prefixLength: number; port: string } {
  const withPort = /^(\[.*|[^:]*):(\d+)$/.exec(entry);
  const [text = "", length] = (withPort?.[1] ?? entry).replace(/[[\]]/g, "").split("/");
  const address = parse(text);
  const bits = address.toByteArray().length * 8;
  const writtenBits = text.includes(":") ? 128 : 32;
  const prefixLength = Math.max(0, Number(length ?? writtenBits) - (writtenBits - bits));
  return { address, prefixLength, port: withPort?.[2] ?? "" };
}

/** Addresses and CIDRs, each for one port or for all. A look-up costs one probe per prefix length. */
export class AddressSet {
  private readonly entries = new Map<string, string>();
  private readonly prefixLengths = new Set<number>();

  constructor(entries: readonly string[]) {
    for (const entry of entries) {
      const { address, prefixLength, port } = rangeOf(entry);
      this.prefixLengths.add(prefixLength);
      this.entries.set(networkKey(address, prefixLength, port), entry);
    }
  }

  /** The entries that cover all of another. */
  covering(entry: string): string[] {
    const { address, prefixLength, port } = rangeOf(entry);
    return [...this.prefixLengths]
      .filter((length) => length <= prefixLength)
      .flatMap((length) =>
        [port, ""].flatMap((each) => this.entries.get(networkKey(address, length, each)) ?? []),
      );
  }

  /** The entry that covers this address and port. */
  find(text: string, port: number): string | undefined {
    const address = parse(text);
    const bits = address.toByteArray().length * 8;
    for (const length of this.prefixLengths) {
      if (length > bits) continue;
      const entry =
        this.entries.get(networkKey(address, length, String(port))) ??
        this.entries.get(networkKey(address, length, ""));
      if (entry) return entry;
    }
    return undefined;
  }
}
