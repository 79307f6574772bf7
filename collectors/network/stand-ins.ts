const PREFIX = "127.199.";
const CAPACITY = 0xfffe;

/** Whether the address was made up for a name that only the upstream proxy can resolve. */
export function isStandIn(address: string): boolean {
  return address.startsWith(PREFIX);
}

/** Gives each name an address of its own, for the whole run. */
export class StandIns {
  private readonly addresses = new Map<string, string>();

  /** Undefined once they are used up. */
  for(host: string): string | undefined {
    if (!this.addresses.has(host) && this.addresses.size < CAPACITY) {
      const number = this.addresses.size + 1;
      this.addresses.set(host, `${PREFIX}${number >> 8}.${number & 0xff}`);
    }
    return this.addresses.get(host);
  }
}
