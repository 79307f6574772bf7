import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { findTrustedProgram } from "@/collectors/linux/trusted-program";

const PATIENCE_MS = 5000;
const MAX_OUTPUT_BYTES = 256 << 20;

/** The job may have changed the repository, so git is kept from fetching, and from running anything. */
const ENVIRONMENT: NodeJS.ProcessEnv = {
  NODE_ENV: process.env.NODE_ENV,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_NO_LAZY_FETCH: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
};

/** The gate waits for git, so a repository that has made it hang, as a pipe in it can, is not asked again. */
const stalled = new Set<string>();

/** What one of git's plumbing commands prints. Empty when git is not among the system's programs, or fails. */
export function runGit(gitFolder: string, args: string[], input = ""): Buffer {
  const git = findTrustedProgram("git", [], "/usr/bin:/usr/local/bin:/bin:/run/current-system/sw/bin");
  if (!git || stalled.has(gitFolder)) return Buffer.alloc(0);
  const options = { input, env: ENVIRONMENT, cwd: "/", timeout: PATIENCE_MS, maxBuffer: MAX_OUTPUT_BYTES };
  const argv = [`--git-dir=${gitFolder}`, "-c", "core.fsmonitor=false", ...args];
  const { stdout, signal } = spawnSync(git, argv, { ...options, killSignal: "SIGKILL" });
  if (signal) stalled.add(gitFolder);
  return stdout ?? Buffer.alloc(0);
}

export interface GitObject {
  type: string;
  content: Buffer;
}

/** Reads a repository's objects. A job can overwrite those on disk, so each is checked against its id. */
export class ObjectStore {
  private readonly known = new Map<string, GitObject | undefined>();

  constructor(readonly gitFolder: string) {}

  /** Those of them that exist and are genuine. */
  read(ids: readonly string[]): Map<string, GitObject> {
    const missing = [...new Set(ids)].filter((id) => !this.known.has(id));
    for (const id of missing) this.known.set(id, undefined);
    const output =
      missing.length > 0
        ? runGit(this.gitFolder, ["cat-file", "--batch"], `${missing.join("\n")}\n`)
        : Buffer.alloc(0);
    for (let at = 0, end; (end = output.indexOf("\n", at)) >= 0;) {
      const [id = "", type = "", size] = output.toString("latin1", at, end).split(" ");
      at = end + 1;
      if (!/^\d+$/.test(size ?? "")) continue;
      const content = output.subarray(at, at + Number(size));
      at += content.length + 1;
      const hash = createHash(id.length === 40 ? "sha1" : "sha256")
        .update(`${type} ${size}\0`)
        .update(content);
      if (hash.digest("hex") === id) this.known.set(id, { type, content });
    }
    return new Map(ids.flatMap((id) => (this.known.get(id) ? [[id, this.known.get(id) as GitObject]] : [])));
  }
}
