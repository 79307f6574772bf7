import { MAX_NAMES_PER_ADDRESS, readHostsFile } from "@/collectors/sandbox/network/hosts-file";
import { normalAddress } from "@/lib/policy/addresses";

const MAX_ADDRESSES = 20_000;
const MAX_ADDRESSES_PER_NAME = 32;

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
