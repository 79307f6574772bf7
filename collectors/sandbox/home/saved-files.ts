import { cpSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { fsPath, spellRawBytes } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { codeOf, messageOf } from "@/lib/node/system/errors";
import type { RunContext } from "@/lib/policy/context";
import type { JobHome } from "./job-home";

/** What tools keep in a home for themselves: caches, installed packages, settings and histories. */
const TOOLS_OWN =
  /^(\.(cache|config|npm|yarn|pnpm-store|node-gyp|bun|deno|m2|gradle|ivy2|sbt|java|cargo|rustup|conda|mamba|gem|bundle|nuget|dotnet|julia|ccache|cmake|nv|pki|pip|ipython|jupyter|matplotlib|fontconfig|ssh|gnupg|claude(\.json.*)?|codex|gemini)|\.local\/(bin|lib|state|share\/(uv|pnpm|virtualenv|jupyter|gem|pki))|go\/(pkg|bin)|R\/[^/]+-library|\.(gitconfig|npmrc|lesshst|viminfo|wget-hsts|Rhistory|\w+_history))$/;
/** What well-known programs leave in /tmp unasked, and the names that mktemp makes up. */
const LITTER =
  /^(hsperfdata_.*|(pytest-of|v8-compile-cache|tsx)-[\w.-]+|node-compile-cache|Rtmp\w{6}|tmp\.[A-Za-z\d]{10}|\.tmp|\.X\d+-lock|\.?org\.chromium\..*)$/;
const MAX_ENTRIES_SEARCHED = 20_000;
const MAX_NAMED = 100;

type Notice = (line: string) => void;

/** The plain files below a folder that have changed since then, outermost first. */
function filesBelow(root: string, sinceMs: number, skipped?: RegExp): string[] {
  const entries = listFolder(root);
  const files: string[] = [];
  for (const { path, type } of entries) {
    if (skipped?.test(path.slice(root.length + 1))) continue;
    if (type === "folder" && entries.length < MAX_ENTRIES_SEARCHED)
      for (const entry of listFolder(path)) entries.push(entry);
    const status = type === "other" ? linkStatus(path) : undefined;
    if (status?.isFile() && status.ctimeMs >= sinceMs) files.push(path);
  }
  return files;
}

function move(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  try {
    renameSync(fsPath(from), fsPath(to));
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    const filter = (path: string): boolean => !linkStatus(path)?.isFIFO() && !linkStatus(path)?.isSocket();
    cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter });
  }
}

/**
 * Programs put their temporary files in TMPDIR, so what a job leaves in /tmp by name is likely to be its output.
 * This moves it from `root`, where the job's own /tmp lay, to `keptRoot`, and gives the files' new paths.
 */
function keepLeftovers(
  { privateTemporary }: RunContext,
  root: string,
  keptRoot: string,
  notice: Notice,
): string[] {
  const entries = (privateTemporary?.folders ?? []).flatMap((folder) => listFolder(root + folder));
  return entries.flatMap(({ name, path, type }) => {
    const seen = path.slice(root.length);
    if (LITTER.test(name) || privateTemporary?.shared.includes(seen)) return [];
    const files = type === "folder" ? filesBelow(path, 0) : linkStatus(path)?.isFile() ? [path] : [];
    try {
      if (files.length > 0) move(path, keptRoot + seen);
    } catch (error) {
      notice(`The job's ${spellRawBytes(seen)} could not be kept: ${messageOf(error)}`);
      return [];
    }
    return files.map((file) => keptRoot + file.slice(root.length));
  });
}

/** The real paths of what a job that has ended saved in its own folders. `root` holds its own /tmp. */
export function savedFiles(
  { home, root, context }: { home: JobHome; root: string | undefined; context: RunContext },
  runId: string,
  sinceMs: number,
  notice: Notice,
): string[] {
  const left = root ? keepLeftovers(context, root, join(home.leftovers, runId.slice(0, 8)), notice) : [];
  return [...filesBelow(home.path, sinceMs, TOOLS_OWN), ...left].slice(0, MAX_NAMED).map(spellRawBytes);
}
