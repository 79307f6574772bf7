import { isWithin, lastComponent } from "@/lib/text/path-map";
import { AddressSet } from "../addresses";
import type { Decision } from "../attempt";
import type { NetworkMode } from "../document";
import { WEB_PORTS } from "../engine/network-rules";
import { DEVICE_FOLDER } from "../file-zones";
import { knownKeys } from "../parse/schema";
import { valuesAt } from "../parse/written-policy";
import { GROUP_RULE } from "../read-groups";
import { ANY_LABEL, isBlock, type Inspection } from "./inspection";

const IGNORED_LISTS: Record<NetworkMode, string[]> = {
  allowlist: [],
  blocklist: ["allowed_domains", "allowed_ports"],
  open: ["allowed_domains", "allowed_ports", "blocked_domains", "blocked_addresses"],
  closed: ["allowed_domains", "allowed_ports", "allowed_addresses", "allowed_listeners"],
};

/** Entries that change no decision. Saying again what the preset says is taken as deliberate. */
export function warnOfShadows(inspection: Inspection): void {
  warnOfIgnoredLists(inspection);
  warnOfRepeats(inspection);
  warnOfPaths(inspection);
  warnOfDomains(inspection);
  warnOfAddresses(inspection);
  warnOfPrograms(inspection);
}

function overruled(inspection: Inspection, block: Pick<Decision, "rule" | "entry">): string {
  const isPresets = inspection.written.originOf(block.rule, block.entry ?? "")?.in === "preset";
  const advice = isPresets
    ? "Remove it; a preset's block is lifted only by an approved exception or by extends: none."
    : "Remove it, or narrow the block.";
  return `has no effect, because ${inspection.cite(block)} blocks all of it. ${advice}`;
}

function covered(
  inspection: Inspection,
  by: Pick<Decision, "rule" | "entry">,
  advice = "Remove it.",
): string {
  return `is already covered by ${inspection.cite(by)}. ${advice}`;
}

function warnOfIgnoredLists(inspection: Inspection): void {
  const { mode, allowed_domains, allowed_ports } = inspection.policy.network;
  for (const list of IGNORED_LISTS[mode]) {
    inspection.dismiss(`network.${list}`, `while network.mode is ${mode}. Remove it, or change the mode.`);
  }
  if (allowed_domains.length > 0 || allowed_ports.every((port) => WEB_PORTS.includes(port))) return;
  inspection.dismiss(
    "network.allowed_ports",
    "while no domain is allowed. Add to network.allowed_domains, or write address:port in network.allowed_addresses.",
  );
}

function warnOfRepeats(inspection: Inspection): void {
  const keys = knownKeys().map((path) => path.join("."));
  for (const key of keys.filter((each) => !keys.some((other) => other.startsWith(`${each}.`)))) {
    if (key.startsWith("rollout")) continue;
    const firstLines = new Map<string, number>();
    inspection.check(key, "shadowed", (entry, { line }) => {
      const first = firstLines.get(entry);
      if (first !== undefined) return `is already listed on line ${first}. Remove one of the two.`;
      firstLines.set(entry, line);
      return undefined;
    });
  }
}

function warnOfPaths(inspection: Inspection): void {
  const reading = (path: string): Decision => inspection.reading(path);
  const writing = (path: string): Decision => inspection.writing(path);
  // To learn what would decide a path without its entry, ask about a neighbouring path that no entry names.
  const neighbour = (path: string): string => inspection.expand(path).replace(/[^/]*$/, "*");
  const unlessLink = "Remove it, unless it is a link to somewhere else.";

  const checkAllowances = (key: string, judge: (path: string) => Decision): void =>
    inspection.check(key, "shadowed", (path) => {
      const own = judge(path);
      if (isBlock(own)) return overruled(inspection, own);
      const around = judge(neighbour(path));
      // Listing a path that a read group holds is deliberate: it opens root's own files there too.
      if (path === "/" || !around.allowed || around.rule === GROUP_RULE || around.entry === path)
        return undefined;
      if (around.entry !== "/") return covered(inspection, around, unlessLink);
      return isWithin(path, DEVICE_FOLDER) ? undefined : covered(inspection, around);
    });
  checkAllowances("fs_reads.allowed_prefixes", reading);
  checkAllowances("fs_writes.allowed_prefixes", writing);

  const checkBlocks = (key: string, judge: (path: string) => Decision): void =>
    inspection.check(key, "shadowed", (path) => {
      const around = judge(neighbour(path));
      return path !== "/" && isBlock(around) && around.entry !== path
        ? covered(inspection, around, unlessLink)
        : undefined;
    });
  checkBlocks("fs_reads.blocked_prefixes", reading);
  checkBlocks("fs_writes.blocked_prefixes", writing);

  inspection.check("fs_reads.quiet_prefixes", "shadowed", (path) => {
    const own = reading(path);
    return isBlock(own) ? overruled(inspection, own) : undefined;
  });
}

function warnOfDomains(inspection: Inspection): void {
  const neighbour = (domain: string): string => domain.replace(/^(\*\.)?[^.]+/, ANY_LABEL);
  inspection.check("network.allowed_domains", "shadowed", (domain) => {
    const own = inspection.lookingUp(domain);
    if (isBlock(own)) return overruled(inspection, own);
    const around = inspection.lookingUp(neighbour(domain));
    return around.allowed && around.entry !== domain ? covered(inspection, around) : undefined;
  });
  inspection.check("network.blocked_domains", "shadowed", (domain) => {
    const around = inspection.lookingUp(domain.startsWith("*.") ? domain.slice(2) : neighbour(domain));
    return isBlock(around) && around.entry !== domain ? covered(inspection, around) : undefined;
  });
}

function warnOfAddresses(inspection: Inspection): void {
  const setOf = (key: string): AddressSet => new AddressSet(valuesAt(inspection.policy, key));
  const [allowing, blocking] = ["network.allowed_addresses", "network.blocked_addresses"];
  const blocked = setOf(inspection.policy.network.mode === "open" ? "" : blocking);
  inspection.check(allowing, "shadowed", (range) => {
    const [entry] = blocked.covering(range);
    return entry && overruled(inspection, { rule: blocking, entry });
  });
  for (const rule of [allowing, blocking, "network.allowed_listeners"]) {
    const listed = setOf(rule);
    inspection.check(rule, "shadowed", (range) => {
      const entry = listed.covering(range).find((other) => other !== range);
      return entry && covered(inspection, { rule, entry });
    });
  }
}

function warnOfPrograms(inspection: Inspection): void {
  const rule = "processes.blocked_programs";
  const programs = new Set(inspection.policy.processes.blocked_programs);
  inspection.check(rule, "shadowed", (program) => {
    const entry = lastComponent(program);
    return entry !== program && programs.has(entry) ? covered(inspection, { rule, entry }) : undefined;
  });
}
