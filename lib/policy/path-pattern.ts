// In a policy's path, `*` stands for any characters within one name, and `**` for any number of folders.

const ANY_FOLDERS = "**";

export function isPattern(written: string): boolean {
  return written.includes("*");
}

/** The folder that is named in full, and the components after it. A plain path has none after it. */
export function splitPattern(written: string): { base: string; glob: string[] } {
  if (!isPattern(written)) return { base: written, glob: [] };
  const end = written.lastIndexOf("/", written.indexOf("*"));
  return { base: written.slice(0, end) || "/", glob: written.slice(end + 1).split("/") };
}

/** Whether one name fits one component of a pattern. It never backtracks, since a job chooses the name. */
export function matchesName(pattern: string, name: string): boolean {
  if (!isPattern(pattern)) return pattern === name;
  const [start = "", ...middle] = pattern.split("*");
  const end = middle.pop() ?? "";
  let at = start.length;
  for (const part of middle) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return at <= name.length - end.length && name.startsWith(start) && name.endsWith(end);
}

/** How far along a pattern a path has got. Each number is an index into the pattern's components. */
export type Progress = ReadonlySet<number>;

function skippingFolders(glob: readonly string[], indexes: number[]): Progress {
  const progress = new Set(indexes);
  for (const index of progress) if (glob[index] === ANY_FOLDERS) progress.add(index + 1);
  return progress;
}

export function startOf(glob: readonly string[]): Progress {
  return skippingFolders(glob, [0]);
}

/** Empty when nothing at or below this name can match. It holds `glob.length` when the name completes a match. */
export function advance(glob: readonly string[], progress: Progress, name: string): Progress {
  const next: number[] = [];
  for (const index of progress) {
    const part = glob[index];
    if (part === ANY_FOLDERS) next.push(index);
    else if (part !== undefined && matchesName(part, name)) next.push(index + 1);
  }
  return skippingFolders(glob, next);
}

/** The number of components in the shortest match that begins at `from`, or undefined when there is none. */
export function matchDepth(
  glob: readonly string[],
  components: readonly string[],
  from: number,
): number | undefined {
  let progress = startOf(glob);
  for (let depth = from; progress.size > 0; depth++) {
    if (progress.has(glob.length)) return depth;
    const name = components[depth];
    if (name === undefined) break;
    progress = advance(glob, progress, name);
  }
  return undefined;
}
