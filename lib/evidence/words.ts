import { type Coverage, type Profile, type ProfilePart, PROFILE_PARTS } from "./profile";

export const PART_NAMES: Record<ProfilePart, string> = {
  files_read: "Files read",
  files_written: "Files written",
  programs: "Programs run",
  hosts: "Hosts reached",
  lookups: "Names looked up",
  listeners: "Listeners",
  capabilities: "Capabilities (self-reported)",
  denials: "Denials",
  counters: "Counters",
  degradations: "Degradations",
  policy_hash: "Policy hash",
};

export const COVERAGE_NAMES: Record<Coverage, string> = {
  full: "fully observed",
  sampled: "sampled",
  not_observed: "not observed",
};

/** A sentence, when the run may have done more than its profile says. Capabilities are never fully observed. */
export function describeBlindness({ content: { coverage } }: Profile): string | undefined {
  const parts = PROFILE_PARTS.filter((part) => part !== "capabilities" && coverage[part] !== "full");
  if (parts.length === 0) return undefined;
  const names = parts.map((part) => PART_NAMES[part].toLowerCase()).join(", ");
  return `The run may have done more than is recorded. Not fully observed: ${names}.`;
}
