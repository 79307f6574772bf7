import { constants, lstatSync } from "node:fs";
import { fsPath } from "@/collectors/linux/byte-strings";
import { listFolder } from "@/collectors/linux/list-folder";
import { linkStatus } from "@/collectors/linux/origin";
import { realHome, survey } from "@/collectors/sandbox/view/host-facts";
import { orUndefined } from "@/lib/node/system/errors";
import type { RunContext } from "@/lib/policy/context";
import { fileZones, type Zone } from "@/lib/policy/file-zones";
import { advance, splitPattern, startOf, type Progress } from "@/lib/policy/path-pattern";
import type { Policy } from "@/lib/policy/resolve";
import type { Area } from "@/lib/policy/zone-map";
import { accounts, blockInOtherHomes } from "../sampled/watched-context";

/** Each mark keeps an inode in the kernel's memory. */
export const MAX_ENTRIES_SEARCHED = 20_000;
/** Their files are made up as they are read, and the guard itself has to read some of them. */
const KERNELS_OWN = /^\/(proc|sys|dev)(\/|$)/;

export interface BlockedFiles {
  /** The `DEVICE:INODE` of each file and folder, by path. */
  inodes: Map<string, string>;
  isComplete: boolean;
}

/** A job can make `~/.ssh` a link to /usr/lib. Marks there would send the whole machine's opens through the guard. */
function isLinkToSystem({ path, entry, glob }: Zone): boolean {
  if (!entry.startsWith("~/") || path.endsWith(glob ? splitPattern(entry).base.slice(1) : entry.slice(1)))
    return false;
  const status = linkStatus(path);
  return status?.uid === 0 && (status.mode & constants.S_IROTH) !== 0;
}

/** What exists now of all that the policy forbids to read. The search is breadth first, so a limit cuts the deepest. */
export function findBlockedFiles(policy: Policy, context: RunContext): BlockedFiles {
  const { unreadable, hidden } = fileZones(policy, context);
  const inodes = new Map<string, string>();
  const queue: (Area & { progress?: Progress })[] = [...unreadable, ...hidden]
    .filter((zone) => !isLinkToSystem(zone))
    .map(({ path, glob }) => ({
      path,
      glob,
      progress: glob && startOf(glob),
    }));
  for (const [index, { path, glob, progress }] of queue.entries()) {
    if (index === MAX_ENTRIES_SEARCHED) return { inodes, isComplete: false };
    if (inodes.has(path) || KERNELS_OWN.test(path)) continue;
    const status = orUndefined(() => lstatSync(fsPath(path), { bigint: true }));
    const isBlocked = !glob || !progress || progress.has(glob.length);
    if (isBlocked && (status?.isFile() || status?.isDirectory()))
      inodes.set(path, `${status.dev}:${status.ino}`);
    if (!status?.isDirectory()) continue;
    for (const entry of listFolder(path)) {
      const next = isBlocked ? undefined : advance(glob, progress, entry.name);
      if (next?.size !== 0) queue.push({ path: entry.path, glob: next && glob, progress: next });
    }
  }
  return { inodes, isComplete: true };
}

/** For jobs that have yet to start, and could have any of this machine's accounts. */
export function blockedInEveryHome(policy: Policy): BlockedFiles {
  const job = { command: [], variables: {}, folder: "/", isUnconfined: true };
  const { context } = survey(policy, { home: realHome(), scratch: "/nonexistent", sealed: [], job });
  blockInOtherHomes(policy, context, {
    otherHomes: [...new Set(Array.from(accounts().values(), ({ home }) => home))],
  });
  return findBlockedFiles(policy, context);
}
