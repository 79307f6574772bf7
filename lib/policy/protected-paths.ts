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
          if (start + parts.length < rootDepth) continue;
          const present = parts.slice(0, components.length - start);
          if (!present.every((part, index) => part === "*" || part === components[start + index])) continue;
          if (present.length === parts.length) return { pattern: parts.join("/"), whole: true };
          if (present.some((part) => part !== "*")) onTheWay = { pattern: parts.join("/"), whole: false };
        }
      }
    }
    return onTheWay;
  }
}
