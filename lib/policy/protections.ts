import { componentsOf } from "../text/path-map";
import {
  CI_FILES,
  GIT_FILES,
  PROJECT_FILES,
  SHELL_FILES,
  TOOL_FILES,
  type ProtectedKind,
} from "./protected-kinds";
import { ProtectedPatterns } from "./protected-paths";
import { ZoneMap, type Area } from "./zone-map";

/** Why a path is protected. */
export interface Protection {
  kind: ProtectedKind;
  pattern: string;
  /** The folder in which a tool would look for it. Absent where the path is obeyed wherever it lies. */
  holder?: string;
  /** It is only a folder on the way, as `.claude` is to `.claude/hooks`. */
  isOnTheWay?: boolean;
}

const GIT_NAMES: Record<string, ProtectedKind> = {
  config: "git config",
  "config.worktree": "git config",
  commondir: "git pointer",
};
/** Every name that decides whether a path is one of git's protected ones, outside `hooks`. */
export const GIT_COMPONENTS = [
  ".git",
  "hooks",
  "modules",
  "worktrees",
  "refs",
  "logs",
  ...Object.keys(GIT_NAMES),
];
/** As githooks(5) lists them. */
const HOOK_NAME =
  /^((pre|post)-[a-z-]+|(prepare-commit|commit|applypatch)-msg|update|proc-receive|reference-transaction|push-to-checkout|sendemail-validate|fsmonitor-watchman|p4-[a-z-]+)$/;

const BUILT_IN: [ProtectedKind, string[]][] = [
  ["shell", SHELL_FILES],
  ["tool", [...PROJECT_FILES, ...TOOL_FILES]],
  ["ci", CI_FILES],
];

/** The protected paths that a policy has added. Nothing about such a file may change, not even its times. */
export function ownPatterns(patterns: readonly string[]): string[] {
  const known = new Set([...GIT_FILES, ...BUILT_IN.flatMap(([, list]) => list)]);
  return patterns.filter((pattern) => !known.has(pattern));
}

/** `inside` are the components below a git folder. */
function inGitFolder([name = "", ...rest]: readonly string[]): Protection | undefined {
  if (name === "hooks")
    return rest.length === 1 && rest.join().endsWith(".sample")
      ? undefined
      : { kind: "git hook", pattern: ".git/hooks" };
  const kind = rest.length === 0 && Object.hasOwn(GIT_NAMES, name) ? GIT_NAMES[name] : undefined;
  return kind && { kind, pattern: `.git/${name}` };
}

function belowDotGit(inside: readonly string[]): Protection | undefined {
  if (inside.length === 0) return { kind: "git pointer", pattern: ".git/commondir" };
  if (inside[0] !== "modules" && inside[0] !== "worktrees") return inGitFolder(inside);
  // A submodule's name may have slashes in it, and a branch may be called `hooks`.
  for (let at = 2; at < inside.length && inside[at - 1] !== "refs" && inside[at - 1] !== "logs"; at++) {
    const found = inGitFolder(inside.slice(at, at + 2));
    if (found) return found;
  }
  return { kind: "git pointer", pattern: ".git/commondir", isOnTheWay: true };
}

/** The folder that would be a git folder if it held a HEAD, going by the name of this path in it. */
export function possibleGitFolder(path: string): string | undefined {
  const [, folder, hook] =
    /^(.*?)\/(?:config(?:\.worktree)?|commondir|hooks(?:\/([^/]+))?)$/.exec(path) ?? [];
  return hook === undefined || HOOK_NAME.test(hook) ? folder : undefined;
}

/** Says which of a policy's protected paths, if any, a path falls under. */
export class Protections {
  private readonly guardsGit: boolean;
  private readonly byKind: [ProtectedKind, ProtectedPatterns][];
  private readonly linked: ZoneMap<Area>;

  /** `targets` are the files that protected links, and git's configuration, lead to. */
  constructor(patterns: readonly string[], targets: readonly string[] = []) {
    const listed = new Set(patterns);
    this.guardsGit = GIT_FILES.some((pattern) => listed.has(pattern));
    this.byKind = [
      ["own", new ProtectedPatterns(ownPatterns(patterns))],
      ...BUILT_IN.map(([kind, list]): [ProtectedKind, ProtectedPatterns] => [
        kind,
        new ProtectedPatterns(list.filter((pattern) => listed.has(pattern))),
      ]),
    ];
    this.linked = new ZoneMap(targets.map((path) => ({ path })));
  }

  /** `rootDepth` is the number of components in the writable folder. `gitFolder` is one that is not named `.git`. */
  find(components: readonly string[], rootDepth: number, gitFolder?: string): Protection | undefined {
    const git = this.guardsGit ? this.findGit(components, gitFolder) : undefined;
    if (git && !git.isOnTheWay) return git;
    const target = this.linked.nearest(components);
    if (target) return { kind: "tool", pattern: target.path };
    let onTheWay = git;
    for (const [kind, patterns] of this.byKind) {
      const match = patterns.match(components, rootDepth);
      if (!match) continue;
      const found = {
        kind,
        pattern: match.pattern,
        holder: `/${components.slice(0, match.start).join("/")}`,
      };
      if (match.whole) return found;
      onTheWay ??= { ...found, isOnTheWay: true };
    }
    const below = this.linked.below(components);
    return onTheWay ?? (below && { kind: "tool", pattern: below.path, isOnTheWay: true });
  }

  /** git obeys a repository wherever it lies: one in a subfolder can be made a submodule of the user's. */
  private findGit(components: readonly string[], gitFolder?: string): Protection | undefined {
    let found =
      gitFolder === undefined ? undefined : inGitFolder(components.slice(componentsOf(gitFolder).length));
    for (let at = components.indexOf(".git"), next; at >= 0 && (!found || found.isOnTheWay); at = next) {
      next = components.indexOf(".git", at + 1);
      found = belowDotGit(components.slice(at + 1, next < 0 ? undefined : next)) ?? found;
    }
    return found;
  }
}
