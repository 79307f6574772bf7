import { posix } from "node:path";
import type { FileChange } from "@/lib/events/types";
import { isForeign, ROOT, WHY_LEFT_OUT, type Entry, type Listing } from "./listing";

export interface Difference {
  path: string;
  before?: Entry;
  after?: Entry;
}

export function hasSameContent(a: Entry, b: Entry): boolean {
  if (a.type === "file" && b.type === "file") return a.hash === b.hash;
  return a.type === "link" && b.type === "link" ? a.target === b.target : a.type === b.type;
}

const modeOf = (entry: Entry): number | undefined => (entry.type === "left-out" ? undefined : entry.mode);

/** A listing says nothing of what lies below a path that it left out. */
function isUnknown(path: string, listing: Listing): boolean {
  let above = path;
  while (above !== ROOT && !listing.has(above)) above = posix.dirname(above);
  return above !== path && listing.get(above)?.type === "left-out";
}

/** In the order of their paths. Times and owners do not count. */
export function compare(from: Listing, to: Listing): Difference[] {
  const differences: Difference[] = [];
  for (const path of new Set([...from.keys(), ...to.keys()])) {
    const [before, after] = [from.get(path), to.get(path)];
    if (before && after && hasSameContent(before, after) && modeOf(before) === modeOf(after)) continue;
    if (isForeign(before) || isForeign(after) || isUnknown(path, from) || isUnknown(path, to)) continue;
    differences.push({ path, before, after });
  }
  return differences.sort((a, b) => (a.path < b.path ? -1 : 1));
}

function noteOf({ before, after }: Difference): string | undefined {
  const gap = [after, before].find((entry) => entry?.type === "left-out");
  if (gap) return `Not saved: ${WHY_LEFT_OUT[gap.why]}.`;
  const notes = after?.type === "link" ? [`Leads to ${after.target}`] : [];
  if (before && after && before.type !== after.type)
    notes.unshift(`Was a ${before.type === "special" ? "socket or device" : before.type}.`);
  else if (before && after && modeOf(before) !== modeOf(after))
    notes.push(`Mode ${modeOf(before)?.toString(8)} became ${modeOf(after)?.toString(8)}.`);
  return notes.join(" ") || undefined;
}

export function describeDifference(difference: Difference): FileChange {
  const { path, before, after } = difference;
  const entry = after ?? before;
  const note = noteOf(difference);
  return {
    path,
    change: before && after ? "modified" : after ? "added" : "deleted",
    type: !entry || entry.type === "left-out" ? "unknown" : entry.type,
    ...(entry?.type === "file" && { size: entry.size }),
    ...(note && { note }),
  };
}

export function countChanges(differences: Difference[]): Record<FileChange["change"], number> {
  const added = differences.filter(({ before }) => !before).length;
  const deleted = differences.filter(({ after }) => !after).length;
  return { added, modified: differences.length - added - deleted, deleted };
}
