import { lookup } from "node:dns/promises";
import { normalAddress } from "@/lib/policy/addresses";

const MAX_PENDING = 256;
/** With an upstream proxy, this machine's name servers may never answer. */
const PATIENCE_MS = 2000;

const pending = new Map<string, Promise<string[]>>();

/** The collector's own `getaddrinfo`. Callers that ask at the same time share one answer. */
export async function lookUp(host: string): Promise<string[]> {
  let answer = pending.get(host);
  if (!answer) {
    if (pending.size >= MAX_PENDING) throw new Error("too many lookups at once");
    answer = lookup(host, { all: true })
      .then((found) => [...new Set(found.map(({ address }) => normalAddress(address)))])
      .finally(() => pending.delete(host));
    pending.set(host, answer);
  }
  return answer;
}

/** For a name that an upstream proxy can resolve instead: no addresses, if none come soon. */
export function lookUpBriefly(host: string): Promise<string[]> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, PATIENCE_MS, []).unref();
    lookUp(host)
      .then(resolve, () => resolve([]))
      .finally(() => clearTimeout(timer));
  });
}
