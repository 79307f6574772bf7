import { componentsOf } from "../text/path-map";

/** Installed packages often carry editor and CI files of their own, which nothing obeys there. */
export const PACKAGE_FOLDERS: ReadonlySet<string> = new Set(["node_modules", "site-packages"]);

export interface ProtectedMatch {
  pattern: string;
  /** False when the path is only a folder on the way, as `.git` is to `.git/hooks`. */
  whole: boolean;
  /** The index of the component at which the pattern begins. */
  start: number;
}

export function isAnchored(pattern: string): boolean {
  return /^(\/|[~.](\/|$))/.test(pattern);
}

/** The patterns that start with the components which lead here. */
interface PatternNode {
  /** The one that ends here. */
  pattern?: string;
  /** The first that goes on from here, unless only wildcards lead here. */
  continued?: string;
  children: Map<string, PatternNode>;
}

/** The protected paths that match at any depth. A match costs the same however many there are. */
export class ProtectedPatterns {
  private readonly root: PatternNode = { children: new Map() };
  private readonly lastComponents = new Set<string>();

  constructor(patterns: readonly string[]) {
    for (const pattern of patterns) {
      if (isAnchored(pattern)) continue;
      const parts = pattern.split("/");
      let node = this.root;
      let isNamed = false;
      for (const part of parts) {
        if (isNamed) node.continued ??= pattern;
        isNamed ||= part !== "*";
        let child = node.children.get(part);
        if (!child) node.children.set(part, (child = { children: new Map() }));
        node = child;
      }
      node.pattern = pattern;
      this.lastComponents.add(parts.at(-1) ?? "");
      if (parts[0] === ".git") this.lastComponents.add(".git");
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
    let start = 0;
    // A later start would search a part of the same components, and a long path would take quadratic time.
    let searched: Set<unknown> | undefined;
    const follow = (node: PatternNode | undefined, at: number): string | undefined => {
      if (!node) return undefined;
      if (node.pattern !== undefined && at >= rootDepth) return node.pattern;
      const component = components[at];
      if (component === undefined)
        return void (onTheWay = node.continued ? { pattern: node.continued, whole: false, start } : onTheWay);
      const literal = component === "*" || component === "**" ? undefined : node.children.get(component);
      let found = follow(literal, at + 1) ?? follow(node.children.get("*"), at + 1);
      // `**` stands for one or more components, and one last name follows it.
      const names = node.children.get("**")?.children;
      if (!names || searched?.has(names)) return found;
      (searched ??= new Set()).add(names);
      for (let end = Math.max(at + 1, rootDepth - 1); end < components.length; end++) {
        found ??= names.get(components[end] ?? "")?.pattern;
      }
      return found;
    };
    for (; start < components.length; start++) {
      if (start >= rootDepth && PACKAGE_FOLDERS.has(components[start] ?? "")) break;
      const pattern = follow(this.root, start);
      if (pattern !== undefined) return { pattern, whole: true, start };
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
