import { lookup } from "node:dns/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { normalAddress } from "@/lib/policy/addresses";

const FRESH_MS = 10_000;
const PATIENCE_MS = 3000;

/** The addresses that a policy's exact names have had. Nothing is looked up until one is asked for. */
export class AllowedNames {
  private readonly byAddress = new Map<string, string>();
  private lookedUpAt = -Infinity;
  private lookups: Promise<unknown> = Promise.resolve();

  constructor(private readonly domains: readonly string[]) {}

  async nameOf(address: string): Promise<string | undefined> {
    if (!this.byAddress.has(address) && performance.now() - this.lookedUpAt > FRESH_MS) {
      this.lookedUpAt = performance.now();
      const names = this.domains.filter((domain) => !domain.startsWith("*"));
      const all = Promise.allSettled(names.map((name) => this.learn(name)));
      this.lookups = Promise.race([all, sleep(PATIENCE_MS, undefined, { ref: false })]);
    }
    await this.lookups;
    return this.byAddress.get(address);
  }

  private async learn(name: string): Promise<void> {
    const found = await lookup(name, { all: true });
    for (const { address } of found) this.byAddress.set(normalAddress(address), name);
  }
}
