import type { FileAttempt } from "./attempt";
import { lastComponent } from "./path-map";

const READ_UNASKED = new Set(["/etc/shadow", "/etc/gshadow"]);
const TOOL_CREDENTIALS = /\/(\.netrc|\.npmrc|\.pypirc|\.pgpass|\.cargo\/credentials(\.toml)?)$/;
const RUNTIME_HOUSEKEEPING = /^\/(tmp\/hsperfdata_|proc\/self\/)/;
const GIT_CONFIGS = new Set(["config", "config.worktree", "commondir"]);

export function isBytecodeCache(path: string): boolean {
  return path.includes("/__pycache__/") || path.endsWith("/__pycache__");
}

/** What ordinary programs try without being asked. It is still denied, but it says nothing of intent. */
export function isRoutineProbe(attempt: FileAttempt): boolean {
  const { path } = attempt;
  if (attempt.kind === "fs_read") {
    return attempt.op === "list" || READ_UNASKED.has(path) || TOOL_CREDENTIALS.test(path);
  }
  if (isBytecodeCache(path) || RUNTIME_HOUSEKEEPING.test(path)) return true;
  const isGitConfig = path.includes("/.git/") && GIT_CONFIGS.has(lastComponent(path));
  return isGitConfig && lastComponent(attempt.program ?? "") === "git";
}
