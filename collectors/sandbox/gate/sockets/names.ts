import { isIP } from "node:net";
import { readText } from "@/lib/node/system/files";
import { normalAddress } from "@/lib/policy/addresses";
import { normalHost } from "@/lib/policy/hosts";

const MAX_ADDRESSES = 20_000;
const MAX_ADDRESSES_PER_NAME = 32;
const MAX_NAMES_PER_ADDRESS = 32;

/** The names that a job may have meant by an address: those it looked up, and those in /etc/hosts. */
export class Names {
  private readonly lookedUp = new Map<string, string[]>();
  private readonly addresses = new Map<string, string[]>();
  private listed: Map<string, string[]> | undefined;

  learn(host: string, addresses: readonly string[]): void {
    if (this.lookedUp.size + this.addresses.size >= MAX_ADDRESSES) {
      this.lookedUp.clear();
      this.addresses.clear();
    }
    // A and AAAA records are learnt apart.
    const all = new Set([...addresses.map(normalAddress), ...this.addressesOf(host)]);
    this.addresses.set(host, [...all].slice(0, MAX_ADDRESSES_PER_NAME));
    for (const address of addresses.map(normalAddress)) {
      const others = this.lookedUp.get(address)?.filter((name) => name !== host) ?? [];
      this.lookedUp.set(address, [host, ...others].slice(0, MAX_NAMES_PER_ADDRESS));
    }
  }

  addressesOf(host: string): string[] {
    return this.addresses.get(host) ?? [];
  }

  /** The latest lookup comes first. */
  of(address: string): { lookedUp: string[]; listed: string[] } {
    this.listed ??= readHostsFile();
    return { lookedUp: this.lookedUp.get(address) ?? [], listed: this.listed.get(address) ?? [] };
  }
}

function readHostsFile(): Map<string, string[]> {
  const listed = new Map<string, string[]>();
  for (const line of (readText("/etc/hosts") ?? "").split("\n")) {
    const [address = "", ...names] = line.replace(/#.*/, "").trim().split(/\s+/);
    if (!isIP(address) || address.includes("%")) continue;
    const known = listed.get(normalAddress(address)) ?? [];
    if (known.length < MAX_NAMES_PER_ADDRESS) known.push(...names.flatMap((name) => normalHost(name) ?? []));
    listed.set(normalAddress(address), known);
  }
  return listed;
}
