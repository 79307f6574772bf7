import { isIP } from "node:net";
import { readText } from "@/lib/node/system/files";
import { normalAddress } from "@/lib/policy/addresses";
import { normalHost } from "@/lib/policy/hosts";

export const MAX_NAMES_PER_ADDRESS = 32;

/** The names that /etc/hosts gives each address. */
export function readHostsFile(): Map<string, string[]> {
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
