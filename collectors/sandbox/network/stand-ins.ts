import { STAND_IN_PREFIX } from "@/lib/policy/addresses";

const CAPACITY = 0xfffe;

/** Gives each name an address of its own, for the whole run. */
export class StandIns {
  private readonly addresses = new Map<string, string>();

  /** Undefined once they are used up. */
  for(host: string): string | undefined {
    if (!this.addresses.has(host) && this.addresses.size < CAPACITY) {
      const number = this.addresses.size + 1;
      this.addresses.set(host, `${STAND_IN_PREFIX}${number >> 8}.${number & 0xff}`);
    }
    return this.addresses.get(host);
  }
}
