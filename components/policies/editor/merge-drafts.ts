import { Chunk } from "@codemirror/merge";
import { Text } from "@codemirror/state";

/** Replaces whole lines of the base. */
interface Edit {
  side: "mine" | "theirs";
  from: number;
  to: number;
  text: string;
}

export const CLASH_MARKER = /^(?:<{7} |={7}$|>{7} )/;

/** The library's default gives up on changes that lie far apart in a long text. */
export const DIFF_CONFIG = { scanLimit: 20_000, timeout: 1000 };

function editsOf(base: string, changed: string, side: Edit["side"]): Edit[] {
  const ended = `${changed}\n`;
  return Chunk.build(Text.of(base.split("\n")), Text.of(changed.split("\n")), DIFF_CONFIG).map(
    ({ fromA, toA, fromB, toB }) => ({ side, from: fromA, to: toA, text: ended.slice(fromB, toB) }),
  );
}

interface Overlap {
  from: number;
  to: number;
  edits: Edit[];
}

function overlapsOf(edits: Edit[]): Overlap[] {
  const overlaps: Overlap[] = [];
  for (const edit of edits.toSorted((a, b) => a.from - b.from || a.to - b.to)) {
    const last = overlaps.at(-1);
    if (last && (edit.from < last.to || edit.from === last.from)) {
      last.to = Math.max(last.to, edit.to);
      last.edits.push(edit);
    } else overlaps.push({ from: edit.from, to: edit.to, edits: [edit] });
  }
  return overlaps;
}

function applied(base: string, from: number, to: number, edits: Omit<Edit, "side">[]): string {
  const parts = edits.map((edit, index) => base.slice(edits[index - 1]?.to ?? from, edit.from) + edit.text);
  return parts.join("") + base.slice(edits.at(-1)?.to ?? from, to);
}

/** Both sets of changes to plain text. Where they differ on the same lines, both stay, between markers. */
export function mergeDrafts(base: string, mine: string, theirs: string, theirLabel: string): string {
  const ended = `${base}\n`;
  const overlaps = overlapsOf([...editsOf(base, mine, "mine"), ...editsOf(base, theirs, "theirs")]);
  const settled = overlaps.map(({ from, to, edits }) => {
    const [own, other] = (["mine", "theirs"] as const).map((side) =>
      applied(
        ended,
        from,
        to,
        edits.filter((edit) => edit.side === side),
      ),
    ) as [string, string];
    const untouched = ended.slice(from, to);
    if (own === untouched) return { from, to, text: other };
    if (other === untouched || other === own) return { from, to, text: own };
    return { from, to, text: `<<<<<<< your draft\n${own}=======\n${other}>>>>>>> ${theirLabel}\n` };
  });
  return applied(ended, 0, ended.length, settled).slice(0, -1);
}
