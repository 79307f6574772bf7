import { basename } from "node:path";

/** By convention the last part of the path, without a major version. */
const packageName = (path: string): string => basename(path.replace(/[./]v\d+$/, ""));

/** As Go programmers write it: `rand.Int` for `math/rand/v2.Int`. */
export function shortName(full: string): string {
  const dot = full.lastIndexOf(".");
  return packageName(full.slice(0, dot)) + full.slice(dot);
}

/** The packages that a file imports, by the name that it gives each. Dot imports go by `.`. */
export class Imports {
  // One name may have several packages: dot imports share theirs, and an unnamed import's is only a guess.
  private readonly paths = new Map<string, Set<string>>();

  add(path: string, name = packageName(path)): void {
    this.paths.set(name, (this.paths.get(name) ?? new Set<string>()).add(path));
  }

  /** The full names that a member may have, such as `os/exec.Command`. */
  namesOf(name: string, member: string): string[] {
    return [...(this.paths.get(name) ?? [])].map((path) => `${path}.${member}`);
  }
}
