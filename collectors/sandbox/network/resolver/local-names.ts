import { hostname } from "node:os";
import type { EventDetail } from "@/lib/events/types";
import { readText } from "@/lib/node/system/files";
import type { LookupAttempt } from "@/lib/policy/attempt";

/** What makes a program look a name up without meaning to reach anyone. */
export interface LocalNames {
  hostName: string;
  searchSuffixes: string[];
}

export function readLocalNames(): LocalNames {
  const hostName = hostname();
  const resolverConfiguration = readText("/etc/resolv.conf") ?? "";
  const lines = [...resolverConfiguration.matchAll(/^(?:search|domain)[ \t]+([^#;\n]*)/gm)];
  // With no such line, libc searches the domain of the machine's own name.
  const suffixes = lines.at(-1)?.[1]?.split(/\s+/) ?? [hostName.split(".").slice(1).join(".")];
  return {
    hostName: hostName.toLowerCase(),
    searchSuffixes: suffixes.map((suffix) => suffix.toLowerCase().replace(/\.$/, "")).filter(Boolean),
  };
}

function isOwnName(host: string, { hostName }: LocalNames): boolean {
  return host === "localhost" || host === hostName;
}

function isReverseName(host: string): boolean {
  return /\.(in-addr|ip6)\.arpa$/.test(host);
}

/** The name that a program asked for, if this is libc trying it with a search suffix on the end. */
export function beforeSearchSuffix(host: string, names: LocalNames): string | undefined {
  const stems = names.searchSuffixes
    .filter((suffix) => host.endsWith(`.${suffix}`))
    .map((suffix) => host.slice(0, -suffix.length - 1))
    .sort((a, b) => a.length - b.length);
  const [stem] = stems;
  return stem !== undefined && (stem.includes(".") || isOwnName(stem, names)) ? stem : undefined;
}

/** A lookup with the facts that its decision rests on, and the same facts as its event carries them. */
export function describeLookup(
  host: string,
  names: LocalNames,
): { attempt: LookupAttempt; facts: EventDetail } {
  const ownName = isOwnName(host, names) || undefined;
  const reverse = isReverseName(host) || undefined;
  const searchStem = beforeSearchSuffix(host, names);
  return {
    attempt: { kind: "dns_query", host, ownName, reverse, searchStem },
    facts: { own_name: ownName, reverse, search_stem: searchStem },
  };
}
