import { sanitiseText } from "@/collectors/recorder/sanitise";
import { MAX_CHANGES, type FileChange } from "@/lib/events/types";
import { diffText } from "@/lib/text/diff";
import { describeDifference, type Difference } from "./compare";
import type { Pace } from "./pace";
import { hasNewText, textOf, type ReadSmall } from "./text-diff";

export interface Disclosure {
  read: ReadSmall;
  isSecret(difference: Difference): boolean;
}

const depthOf = ({ path }: Difference): number => path.split("/").length;

function clipped(text: string): string {
  return text.length > MAX_CHANGES.textLength ? `${text.slice(0, MAX_CHANGES.textLength - 1)}…` : text;
}

/** Each side is redacted whole: a hunk might hold the middle of a key, which nothing would recognise. */
function textChange(
  difference: Difference,
  room: number,
  { read, isSecret }: Disclosure,
): Pick<FileChange, "diff" | "note"> {
  if (isSecret(difference))
    return { note: "Not shown: the policy blocks reading it, or it has a second name." };
  const [before, after] = [textOf(difference.before, read), textOf(difference.after, read)];
  if (before === undefined || after === undefined) return { note: "Not shown: binary or large." };
  if (before === after) return {};
  const noRoom = { note: "Not shown: too much has changed." };
  if (room < MAX_CHANGES.diffLength) return noRoom;
  const diff = diffText(sanitiseText(before), sanitiseText(after));
  if (diff === "") return { note: "Only redacted text has changed." };
  if (diff.length <= MAX_CHANGES.diffLength) return { diff };
  const end = diff.lastIndexOf("\n", MAX_CHANGES.diffLength - 1) + 1;
  return { diff: diff.slice(0, end), note: "Only the start of the diff is shown." };
}

/** The changes as they may leave this machine. Those nearest the top come first, so that `node_modules` hides little. */
export async function changesToSend(
  all: Difference[],
  disclosure: Disclosure,
  pace: Pace,
): Promise<FileChange[]> {
  const chosen = all
    .map((difference) => ({ difference, depth: depthOf(difference) }))
    .sort((a, b) => a.depth - b.depth)
    .slice(0, MAX_CHANGES.files);
  const files: FileChange[] = [];
  let room: number = MAX_CHANGES.allDiffsLength;
  for (const { difference } of chosen) {
    const change = describeDifference(difference);
    const text = hasNewText(difference) ? textChange(difference, room, disclosure) : {};
    room -= text.diff?.length ?? 0;
    const note = clipped([change.note && sanitiseText(change.note), text.note].filter(Boolean).join(" "));
    files.push({
      ...change,
      path: clipped(sanitiseText(change.path)),
      diff: text.diff,
      note: note || undefined,
    });
    if (pace.add(0)) await pace.rest();
  }
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}
