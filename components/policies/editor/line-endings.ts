// CodeMirror holds lines, not their endings, and shows a byte order mark as a stray character.

const MARK = /^\uFEFF*/;
const ENDING = /\r\n?|\n/g;

export function plainText(stored: string): string {
  return stored.replace(MARK, "").replace(ENDING, "\n");
}

/** Edited plain text with `stored`'s mark and endings. Lines before and after the edits keep their very own. */
export function inStyleOf(stored: string, edited: string): string {
  const endings: string[] = stored.match(ENDING) ?? [];
  const share = (ending: string): number => endings.filter((each) => each === ending).length;
  const [usual = "\n"] = ["\n", "\r\n", "\r"].sort((a, b) => share(b) - share(a));

  const [before, after] = [plainText(stored).split("\n"), edited.split("\n")];
  const shift = before.length - after.length;
  const firstChanged = after.findIndex((line, index) => line !== before[index]);
  const lastChanged = after.findLastIndex((line, index) => line !== before[index + shift]);
  const endingOf = (index: number): string => {
    if (index === after.length - 1) return "";
    if (shift === 0 || firstChanged === -1 || index < firstChanged) return endings[index] ?? usual;
    return index > lastChanged ? (endings[index + shift] ?? usual) : usual;
  };
  return MARK.exec(stored)?.[0] + after.map((line, index) => line + endingOf(index)).join("");
}
