import { closeSync, mkdirSync, mkdtempSync, renameSync, rmdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, messageOf, UserError } from "@/lib/node/system/errors";
import { tryLock } from "@/lib/node/system/lock";
import { PRIVATE_FOLDER_PREFIX } from "@/lib/policy/context";
import { listFolder } from "../linux/list-folder";
import { linkStatus } from "../linux/origin";
import { removeTree } from "../linux/remove-tree";
import { privateFolderParents } from "./hidden-folders";

const MAX_TRIES = 5;

/** Whether a file can be renamed from one of these folders to the other. */
function isSameMount(one: string, other: string): boolean {
  if (linkStatus(one)?.dev !== linkStatus(other)?.dev) return false;
  // The kernel compares the mounts before it looks for the file, so one that does not exist is enough.
  const name = `${PRIVATE_FOLDER_PREFIX}no-such-file`;
  try {
    renameSync(join(one, name), join(other, name));
  } catch (error) {
    return codeOf(error) === "ENOENT";
  }
  return true;
}

/** Programs rename files from TMPDIR into place, which works only within a mount. A TMPDIR that the user chose stands. */
function chooseParent(scratch: string): string {
  const [usual = "", ...others] = privateFolderParents();
  if (process.env.TMPDIR) return usual;
  return [usual, ...others].find((parent) => isSameMount(dirname(parent), scratch)) ?? usual;
}

const isOwnFolder = (path: string): boolean => {
  const status = linkStatus(path);
  return !!status?.isDirectory() && status.uid === process.getuid?.();
};

function removeWithRoot(path: string): void {
  for (const folder of [`${path}.root`, path]) if (linkStatus(folder)) removeTree(folder);
  try {
    rmdirSync(dirname(path));
  } catch {
    // Other jobs are still using it.
  }
}

/** A collector locks its job's folder, so one that is not locked was left by a collector that died. */
export function removeAbandonedFolders(): void {
  const folders = privateFolderParents()
    .filter(isOwnFolder)
    .flatMap((parent) => listFolder(parent));
  for (const { path } of folders.filter(({ name, type }) => type === "folder" && /^\w{6}$/.test(name))) {
    let lock: number | undefined;
    try {
      lock = tryLock(path, { flags: "r" });
      if (lock !== undefined) removeWithRoot(path);
    } catch {
      // Its collector has just removed it, or its job has made it unreadable and is still running.
    }
    if (lock !== undefined) closeSync(lock);
  }
}

function makeFolderIn(parent: string): { path: string; lock: number } {
  for (let tries = 1; ; tries++) {
    try {
      mkdirSync(parent, { recursive: true, mode: 0o700 });
      if (linkStatus(parent) && !isOwnFolder(parent))
        throw new Error("it is another user's. Set TMPDIR to a folder of your own");
      const path = mkdtempSync(`${parent}/`);
      const lock = tryLock(path, { flags: "r" });
      // Until it was locked, another collector could take it for an abandoned one.
      if (lock !== undefined && linkStatus(path)) return { path, lock };
      if (lock !== undefined) closeSync(lock);
    } catch (error) {
      // A run that has just ended removes the parent if it is empty.
      if (codeOf(error) !== "ENOENT" || tries === MAX_TRIES) throw error;
    }
  }
}

/** Holds a job's temporary files for the length of one run. */
export class PrivateFolder {
  /** The job may write all of it. */
  readonly path: string;
  /** The job's TMPDIR. */
  readonly temporary: string;
  /** Holds what the job sees as /tmp and /var/tmp. It lies beside `path`, so that the job cannot replace those. */
  readonly root: string;
  private readonly lock: number | undefined;

  /** `kept` is the place of one that outlives the run. */
  constructor(scratch: string, kept?: string) {
    const parent = kept ?? chooseParent(scratch);
    try {
      removeAbandonedFolders();
      ({ path: this.path, lock: this.lock } = kept
        ? { path: join(kept, "job"), lock: undefined }
        : makeFolderIn(parent));
      this.temporary = join(this.path, "tmp");
      this.root = `${this.path}.root`;
      // An earlier job may have left a link in a kept one.
      if (!linkStatus(this.temporary)) mkdirSync(this.temporary, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new UserError(`Cannot make the job's private folder in ${parent}: ${messageOf(error)}`);
    }
  }

  remove(): void {
    removeWithRoot(this.path);
    if (this.lock !== undefined) closeSync(this.lock);
  }
}
