import { spawnSync } from "node:child_process";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";

const PATIENCE_MS = 5000;
const MAX_OUTPUT_BYTES = 256 << 20;

/** The job may have changed the repository, so git is kept from fetching, and from running anything. */
const ENVIRONMENT: NodeJS.ProcessEnv = {
  NODE_ENV: process.env.NODE_ENV,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  // This is a list of names, so "none" would allow a helper of that name.
  GIT_ALLOW_PROTOCOL: "",
  GIT_NO_LAZY_FETCH: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
};

export interface GitLimits {
  /** Whom git runs as, in place of the collector's own user. */
  user?: { uid: number; gid: number };
  /** For all commands together. */
  budgetMs?: number;
}

/** Runs git's plumbing commands for one run. */
export class Git {
  /** The collector waits for git, so a repository that has made it hang, as a pipe in it can, is not asked again. */
  private readonly stalled = new Set<string>();
  private spentMs = 0;

  constructor(private readonly limits: GitLimits = {}) {}

  /** What the command prints. Empty when git is not among the system's programs, or fails. */
  run(gitFolder: string, args: string[], input = ""): Buffer {
    const { user, budgetMs = Infinity } = this.limits;
    const git = findTrustedProgram("git", [], "/usr/bin:/usr/local/bin:/bin:/run/current-system/sw/bin");
    if (!git || this.stalled.has(gitFolder) || this.spentMs >= budgetMs) return Buffer.alloc(0);
    const options = { input, env: ENVIRONMENT, cwd: "/", timeout: PATIENCE_MS, maxBuffer: MAX_OUTPUT_BYTES };
    const argv = [`--git-dir=${gitFolder}`, "-c", "core.fsmonitor=false", ...args];
    const startedAt = performance.now();
    const { stdout, signal } = spawnSync(git, argv, { ...options, ...user, killSignal: "SIGKILL" });
    this.spentMs += performance.now() - startedAt;
    if (signal) this.stalled.add(gitFolder);
    return stdout ?? Buffer.alloc(0);
  }
}
