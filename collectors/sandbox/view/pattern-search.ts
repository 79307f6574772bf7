import { listFolder, type FolderEntry } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { advance, isPattern, startOf, type Progress } from "@/lib/policy/path-pattern";

/** These keep a pattern over a huge folder from holding up the job. The search goes level by level. */
const MAX_PATTERN_FOLDERS = 10_000;
const MAX_PATTERN_MATCHES = 1000;

/** Finds what patterns match now. It follows no link, since a job may have made that. */
export class PatternSearch {
  /** Many patterns start in the same folder. */
  private readonly listings = new Map<string, FolderEntry[]>();

  /** With `withLinks`, a link whose own name matches is a match too. */
  matches(base: string, glob: readonly string[], withLinks = false): string[] {
    const found: string[] = [];
    const folders: [string, Progress][] = [[base, startOf(glob)]];
    for (const [index, [folder, progress]] of folders.entries()) {
      if (index === MAX_PATTERN_FOLDERS) break;
      const [first = "", ...others] = [...progress].map((at) => glob[at] ?? "");
      const start = others.length > 0 ? "" : isPattern(first) ? first.slice(0, first.indexOf("*")) : first;
      for (const { name, path, type } of this.list(folder)) {
        if ((type === "link" && !withLinks) || !name.startsWith(start)) continue;
        const next = advance(glob, progress, name);
        if (next.has(glob.length)) found.push(path);
        else if (next.size > 0 && type === "folder") folders.push([path, next]);
      }
    }
    return found.slice(0, MAX_PATTERN_MATCHES);
  }

  private list(folder: string): FolderEntry[] {
    let entries = this.listings.get(folder);
    if (!entries) this.listings.set(folder, (entries = linkStatus(folder) ? listFolder(folder) : []));
    return entries;
  }
}
