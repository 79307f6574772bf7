import { join } from "node:path";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { readSmallFile } from "@/collectors/linux/small-file";
import type { Git } from "./git";

const OBJECT_ID = /\b([\da-f]{64}|[\da-f]{40})\b/g;
const MAX_FILES = 20_000;
const MAX_PACKED_BYTES = 64 << 20;
/** Enough of a reflog for `git reset HEAD@{3}` and for a pile of stashes. */
const MAX_REFLOG_LINES = 100;

/** The commits that a git folder's references name at one moment. */
export interface Tips {
  head: string | undefined;
  all: string[];
}

const idsIn = (text = ""): string[] => text.match(OBJECT_ID) ?? [];

/** `commonFolder` differs from `gitFolder` in a linked worktree. */
export function readTips(git: Git, gitFolder: string, commonFolder: string): Tips {
  if (linkStatus(join(commonFolder, "reftable"))) {
    const [head, ...others] = idsIn(git.run(gitFolder, ["rev-parse", "HEAD", "--all"]).toString());
    return { head, all: head ? [head, ...others] : [] };
  }
  const packed = readSmallFile(join(commonFolder, "packed-refs"), MAX_PACKED_BYTES) ?? "";
  const entries = listFolder(join(commonFolder, "refs"));
  for (const { path, type } of entries)
    if (type === "folder" && entries.length < MAX_FILES) entries.push(...listFolder(path));
  const loose = entries.flatMap(({ path, type }) => (type === "other" ? idsIn(readSmallFile(path)) : []));
  const logged = [join(gitFolder, "logs/HEAD"), join(commonFolder, "logs/refs/stash")].flatMap((file) =>
    (readSmallFile(file, MAX_PACKED_BYTES) ?? "")
      .split("\n")
      .slice(-MAX_REFLOG_LINES)
      // The message that follows the two ids is free text.
      .flatMap((line) => idsIn(line).slice(0, 2)),
  );

  const pointer = readSmallFile(join(gitFolder, "HEAD")) ?? "";
  const branch = /^ref: (\S+)/.exec(pointer)?.[1];
  const packedLine = (): string | undefined => packed.split("\n").find((line) => line.endsWith(` ${branch}`));
  const [head] = idsIn(branch ? (readSmallFile(join(commonFolder, branch)) ?? packedLine()) : pointer);
  const packedIds = packed.match(/^\^?[\da-f]{40,64}/gm)?.map((id) => id.replace("^", "")) ?? [];
  return { head, all: [...new Set([head ?? [], loose, packedIds, logged].flat())] };
}
