import { componentsOf } from "./path-map";

/** Installed packages often carry editor and CI files of their own, which nothing obeys there. */
export const PACKAGE_FOLDERS: ReadonlySet<string> = new Set(["node_modules", "site-packages"]);

export interface ProtectedMatch {
  pattern: string;
  /** False when the path is only a folder on the way, as `.git` is to `.git/hooks`. */
  whole: boolean;
}

export function isAnchored(pattern: string): boolean {
  return /^(\/|[~.](\/|$))/.test(pattern);
}

/** How many components from `start` a pattern covers. `**` stands for one or more. */
function matchedLength(
  parts: readonly string[],
  components: readonly string[],
  start: number,
): number | "on the way" | undefined {
  for (const [index, part] of parts.entries()) {
    const at = start + index;
    if (at === components.length)
      return parts.slice(0, index).some((each) => each !== "*") ? "on the way" : undefined;
    if (part === "**") {
      const end = components.indexOf(parts[index + 1] ?? "", at + 1);
      return end < 0 ? undefined : end + 1 - start;
    }
    if (part !== "*" && part !== components[at]) return undefined;
  }
  return parts.length;
}

/** The protected paths that match at any depth. */
export class ProtectedPatterns {
  private readonly byFirstComponent = new Map<string, string[][]>();
  private readonly lastComponents = new Set<string>();

  constructor(patterns: readonly string[]) {
    for (const pattern of patterns) {
      if (isAnchored(pattern)) continue;
      const parts = pattern.split("/");
      const first = parts[0] ?? "";
      this.byFirstComponent.set(first, [...(this.byFirstComponent.get(first) ?? []), parts]);
      this.lastComponents.add(parts.at(-1) ?? "");
      if (first === ".git") this.lastComponents.add(first);
    }
  }

  /** Whether this folder is part of a pattern, as `.github` is, and not merely a place where one may match. */
  includesFolder(path: string): boolean {
    const components = componentsOf(path);
    return this.match(components, components.length) !== undefined;
  }

  /** A quick test that rules out nearly every name in a search. */
  mayEndWith(name: string): boolean {
    return this.lastComponents.has(name) || this.lastComponents.has("*");
  }

  /**
   * `rootDepth` is the number of components in the writable folder. A match that ends above that folder
   * does not count, so that a scratch folder somewhere below `.vscode` is not read-only as a whole.
   */
  match(components: readonly string[], rootDepth: number): ProtectedMatch | undefined {
    let onTheWay: ProtectedMatch | undefined;
    for (const [start, component] of components.entries()) {
      if (start >= rootDepth && PACKAGE_FOLDERS.has(component)) break;
      for (const first of [component, "*"]) {
        for (const parts of this.byFirstComponent.get(first) ?? []) {
          const length = matchedLength(parts, components, start);
          if (length === undefined) continue;
          if (length === "on the way") onTheWay = { pattern: parts.join("/"), whole: false };
          else if (start + length >= rootDepth) return { pattern: parts.join("/"), whole: true };
        }
      }
    }
    return onTheWay;
  }
}

/** The folder of a submodule or linked worktree, within `.git`, whose hooks or configuration this path is. */
export function nestedGitFolder(path: string): string | undefined {
  return /^(.*\/\.git\/(?:modules|worktrees)\/.+?)\/(?:hooks|config|config\.worktree|commondir)(?:\/|$)/.exec(
    path,
  )?.[1];
}
