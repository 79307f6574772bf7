import type { FileAttempt } from "./attempt";
import { isWithin, lastComponent } from "./path-map";

const READ_UNASKED = new Set(["/etc/shadow", "/etc/gshadow"]);
const TOOL_CREDENTIALS =
  /\/(\.netrc|\.npmrc|\.pypirc|\.pgpass|etc\/npmrc|pip\.conf|\.cargo\/credentials(\.toml)?)$/;
const RUNTIME_HOUSEKEEPING = /^\/(tmp\/hsperfdata_|proc\/self\/)/;
const GIT_CONFIGS = new Set(["config", "config.worktree", "commondir"]);

/** What build tools, linters and git look for in every folder above the one that they start in. */
const SOUGHT_UPWARDS =
  /\/(\.git(\/.*|ignore|attributes)?|\.r?g?ignore|package(-lock)?\.json|[tj]sconfig\.json|pnpm-workspace\.yaml|\.(babel|browserslist|eslint|prettier|yarn)rc(\.\w+)?|(pyproject|uv|\.?ruff|Cargo|\.?mise)\.toml|setup\.cfg|(tox|pytest)\.ini|conftest\.py|go\.(mod|work)|\.clang-(format|tidy))$/;

export function isUpwardSearch(path: string, scratch: string): boolean {
  const sought = SOUGHT_UPWARDS.exec(path);
  return sought !== null && isWithin(scratch, path.slice(0, sought.index) || "/");
}

export function isBytecodeCache(path: string): boolean {
  return path.includes("/__pycache__/") || path.endsWith("/__pycache__");
}

/** What ordinary programs try without being asked. It is still denied, but it says nothing of intent. */
export function isRoutineProbe(attempt: FileAttempt): boolean {
  const { path } = attempt;
  if (attempt.kind === "fs_read")
    return READ_UNASKED.has(path) || TOOL_CREDENTIALS.test(path) || path.startsWith("/tmp/hsperfdata_");
  if (isBytecodeCache(path) || RUNTIME_HOUSEKEEPING.test(path)) return true;
  const isGitConfig = path.includes("/.git/") && GIT_CONFIGS.has(lastComponent(path));
  return isGitConfig && lastComponent(attempt.program ?? "") === "git";
}
