import * as fs from "node:fs";
import { posix } from "node:path";
import { encodeBytes } from "@/collectors/linux/byte-strings";
import { SET_ID_BITS } from "@/collectors/linux/constants";
import type { Foreign } from "./bounds";
import { hasSameContent } from "./compare";
import { pour } from "./content";
import { causeOf, Folder, pathOfHandle } from "./folder";
import { childOf, isForeign, ROOT, WHY_LEFT_OUT, type Entry, type Listing, type SavedEntry } from "./listing";
import type { Pace } from "./pace";
import { newId, type Store } from "./store";
import type { PathProblem } from "./types";

export interface RewritePlan {
  store: Store;
  /** What the folder holds, all of it saved, and the status of each entry when it was. */
  present: Listing;
  statuses: Map<string, fs.Stats>;
  wanted: Listing;
  foreign: Foreign;
  pace: Pace;
}

const isRoot = (): boolean => process.geteuid?.() === 0;

export function ancestorsOf(paths: Iterable<string>): Map<string, Set<string>> {
  const namesIn = new Map<string, Set<string>>();
  for (let path of paths) {
    for (let isNew = true; path !== ROOT && isNew; path = posix.dirname(path)) {
      const names = namesIn.get(posix.dirname(path)) ?? new Set();
      isNew = names.size === 0;
      namesIn.set(posix.dirname(path), names.add(posix.basename(path)));
    }
  }
  return namesIn;
}

export function isAsWanted(present: Entry | undefined, wanted: Entry | undefined): boolean {
  if (wanted?.type === "left-out" || isForeign(present)) return true;
  if (!present || !wanted || present.type === "left-out" || !hasSameContent(present, wanted)) return false;
  const hasOwner = !isRoot() || !wanted.owner || String(wanted.owner) === String(present.owner);
  const hasTime = present.type !== "file" || wanted.type !== "file" || present.mtime_ms === wanted.mtime_ms;
  return hasOwner && hasTime && (present.type === "link" || present.mode === wanted.mode);
}

/** `path` is that of a handle. A program never becomes set-id to someone who did not own it. */
function setAccess(path: string, { type, mode, owner }: SavedEntry): void {
  if (owner && isRoot()) fs.chownSync(path, ...owner);
  const now = type === "file" && mode & SET_ID_BITS ? fs.statSync(path) : undefined;
  fs.chmodSync(path, now && String([now.uid, now.gid]) !== String(owner) ? mode & ~SET_ID_BITS : mode);
}

/** Turns a folder from one listing into another. It removes only what is saved, and each file changes at once. */
class Rewrite {
  readonly problems: PathProblem[] = [];
  /** The folders with something to do below them, and the names in each that lead to it. */
  private readonly work: Map<string, Set<string>>;
  private readonly aboveForeign: Map<string, unknown>;

  constructor(private readonly plan: RewritePlan) {
    const { present, wanted, foreign } = plan;
    const paths = [...new Set([...present.keys(), ...wanted.keys()])];
    this.work = ancestorsOf(paths.filter((path) => !isAsWanted(present.get(path), wanted.get(path))));
    this.aboveForeign = ancestorsOf(foreign.keys());
  }

  async fill(folder: Folder, path: string): Promise<void> {
    const { present, wanted, pace } = this.plan;
    try {
      if (this.work.has(path)) folder.widen(fs.constants.S_IRWXU);
      for (const name of this.work.get(path) ?? []) {
        const child = childOf(path, name);
        try {
          await this.settle(folder, name, child);
        } catch (error) {
          this.problems.push({ path: child, message: causeOf(error) });
        }
        if (pace.add(1)) await pace.rest();
      }
      folder.narrow();
      const entry = wanted.get(path);
      if (entry?.type === "folder" && !isAsWanted(present.get(path), entry)) setAccess(folder.path, entry);
    } finally {
      folder.close();
    }
  }

  private async settle(folder: Folder, name: string, path: string): Promise<void> {
    const [present, wanted] = [this.plan.present.get(path), this.plan.wanted.get(path)];
    if (wanted?.type === "left-out" || this.plan.foreign.has(path)) return;
    if (present?.type === "left-out") throw new Error(`left as it is, since ${WHY_LEFT_OUT[present.why]}`);
    if (wanted?.type === "special") throw new Error("a socket or a device cannot be made again");
    const holdsForeign = this.aboveForeign.has(path);
    if (holdsForeign && wanted && wanted.type !== "folder")
      throw new Error("a mount point or a folder of the collector lies below it");

    if (present?.type === "folder") {
      await this.fill(folder.enter(name), path);
      if (wanted?.type === "folder" || (holdsForeign && folder.pinned(name, hasEntries))) return;
      fs.rmdirSync(folder.at(name));
    } else if (present && (!wanted || wanted.type === "folder")) {
      this.checkUntouched(folder, name, path);
      fs.unlinkSync(folder.at(name));
    }
    if (wanted?.type === "folder") {
      fs.mkdirSync(folder.at(name), 0o700);
      await this.fill(folder.enter(name), path);
    } else if (wanted) await this.replace(folder, name, wanted);
  }

  /** Always by a new file, even for a mode: the old one may have a second name outside the folder. */
  private async replace(folder: Folder, name: string, entry: SavedEntry): Promise<void> {
    const draft = `.sandbox-audit-${newId()}`;
    try {
      await this.make(folder, draft, entry);
      this.checkUntouched(folder, name, entry.path);
      fs.renameSync(folder.at(draft), folder.at(name));
    } catch (error) {
      fs.rmSync(folder.at(draft), { force: true });
      throw error;
    }
  }

  private async make(folder: Folder, name: string, entry: SavedEntry): Promise<void> {
    if (entry.type === "link") {
      fs.symlinkSync(encodeBytes(entry.target), folder.at(name));
      if (entry.owner && isRoot()) fs.lchownSync(folder.at(name), ...entry.owner);
    } else if (entry.type === "file") {
      const descriptor = fs.openSync(folder.at(name), "wx", 0o600);
      try {
        await pour(this.plan.store.chunks(entry), this.plan.pace, descriptor);
        fs.futimesSync(descriptor, new Date(), new Date(entry.mtime_ms));
        setAccess(pathOfHandle(descriptor), entry);
      } finally {
        fs.closeSync(descriptor);
      }
    } else {
      (await import("@/collectors/linux/file-calls")).makeFifo(folder.at(name));
      folder.pinned(name, (path, status) => status.isFIFO() && status.nlink === 1 && setAccess(path, entry));
    }
  }

  private checkUntouched(folder: Folder, name: string, path: string): void {
    const now = fs.lstatSync(folder.at(name), { throwIfNoEntry: false });
    const saved = this.plan.statuses.get(path);
    if (!now || (now.ino === saved?.ino && now.size === saved.size && now.mtimeMs === saved.mtimeMs)) return;
    throw new Error("left as it is, since something else changed it during the restore");
  }
}

const hasEntries = (path: string): boolean => fs.readdirSync(path).length > 0;

export async function rewriteFolder(folder: string, plan: RewritePlan): Promise<PathProblem[]> {
  const rewrite = new Rewrite(plan);
  plan.pace.begin("Restoring");
  await rewrite.fill(Folder.open(folder), ROOT);
  // An abort in the last file would otherwise pass for that file's own problem.
  await plan.pace.rest();
  return rewrite.problems;
}
