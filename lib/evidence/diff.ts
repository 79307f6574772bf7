import { visible } from "../text/visible";
import {
  COVERAGES,
  NAME_LISTS,
  PROFILE_PARTS,
  type Denial,
  type ProfileContent,
  type ProfilePart,
} from "./profile";
import { COVERAGE_NAMES, PART_NAMES } from "./words";

export interface Change {
  part: ProfilePart | "coverage";
  /** `added` is in the second profile alone. */
  change: "added" | "removed" | "changed";
  entry: string;
  /** The second run did more than the first, or was watched less closely. */
  is_new: boolean;
}

const SIGNS = { added: "+", removed: "-", changed: "~" };

function denialText({ kind, target, severity, rule, blocked }: Denial): string {
  return `${kind} ${target} (${severity}, ${rule ?? "no rule"}${blocked ? "" : ", not blocked"})`;
}

function listChanges(part: ProfilePart, before: string[], after: string[]): Change[] {
  const [had, has] = [new Set(before), new Set(after)];
  const only = (change: Change["change"], entries: string[], other: Set<string>): Change[] =>
    entries
      .filter((entry) => !other.has(entry))
      .map((entry) => ({ part, change, entry, is_new: change === "added" }));
  return [...only("added", after, had), ...only("removed", before, has)];
}

export function diffProfiles(before: ProfileContent, after: ProfileContent): Change[] {
  const changes = [
    ...NAME_LISTS.flatMap((list) => listChanges(list, before[list], after[list])),
    ...listChanges("denials", before.denials.map(denialText), after.denials.map(denialText)),
    ...listChanges("degradations", before.degradations, after.degradations),
  ];
  if (before.policy_hash !== after.policy_hash) {
    const entry = `${before.policy_hash ?? "none"}, then ${after.policy_hash ?? "none"}`;
    changes.push({ part: "policy_hash", change: "changed", entry, is_new: false });
  }
  for (const part of PROFILE_PARTS) {
    const [was, is] = [before.coverage[part], after.coverage[part]];
    if (was === is) continue;
    const entry = `${PART_NAMES[part]}: ${COVERAGE_NAMES[was]}, then ${COVERAGE_NAMES[is]}`;
    // Hooks record nothing when no capability is used, so missing capability events do not show a loss of coverage.
    const is_new = part !== "capabilities" && COVERAGES.indexOf(is) < COVERAGES.indexOf(was);
    changes.push({ part: "coverage", change: "changed", entry, is_new });
  }
  return changes;
}

export function diffLines(changes: Change[]): string[] {
  return changes.flatMap(({ part, change, entry }, index) => {
    const line = `  ${SIGNS[change]} ${visible(entry)}`;
    if (changes[index - 1]?.part === part) return [line];
    return [part === "coverage" ? "Coverage" : PART_NAMES[part], line];
  });
}
