import { DENIAL_SEVERITIES } from "../resolve";
import { isBlock, type Inspection } from "./inspection";

/** A severity rule only rates denials, which is easy to take for a block. */
export function warnOfIdleRatings(inspection: Inspection): void {
  const { mode, blocked_domains } = inspection.policy.network;
  const aboveBlocks = new Set(mode === "open" ? [] : blocked_domains.flatMap(parentDomains));
  const onlyRates = "A severity rule only rates denials";

  for (const severity of DENIAL_SEVERITIES) {
    inspection.check(`severity_rules.${severity}.paths`, "never_denied", (path) => {
      // Renaming a folder is denied when anything in it is blocked.
      const renaming = inspection.writing(path, "rename");
      if (isBlock(renaming) || !inspection.reading(path).allowed) return undefined;
      // Rating the denied writes low is no attempt to block anything.
      if (severity === "low" && !inspection.writing(path).allowed) return undefined;
      const advice = `${onlyRates}: add it to fs_reads.blocked_prefixes, or to fs_writes.blocked_prefixes if you mean only writes.`;
      return `${inspection.writing(path).allowed ? "may be read and written" : "may be read"}. ${advice}`;
    });
    inspection.check(`severity_rules.${severity}.domains`, "never_denied", (domain) => {
      if (!inspection.lookingUp(domain).allowed || aboveBlocks.has(domain.replace("*.", "")))
        return undefined;
      const fix = mode === "open" ? "change network.mode and block it" : "add it to network.blocked_domains";
      return `is allowed. ${onlyRates}: ${fix}, or remove this entry.`;
    });
  }
}

function parentDomains(domain: string): string[] {
  return [...domain.matchAll(/\./g)].map(({ index }) => domain.slice(index + 1));
}
