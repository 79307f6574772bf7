import { lstatSync, mkdirSync, readdirSync, rmSync, type Stats } from "node:fs";
import { UserError } from "@/lib/node/system/errors";
import { isWithin } from "@/lib/text/path-map";
import { checkFolder, checkPlace, foreignPaths, realFolder } from "./bounds";
import { pour } from "./content";
import { causeOf } from "./folder";
import { runningJobs } from "./jobs";
import type { FileEntry, Listing } from "./listing";
import type { Pace } from "./pace";
import { isAsWanted, rewriteFolder } from "./rewrite";
import { saveFolder, takeSnapshot } from "./snapshot";
import type { Store } from "./store";
import type { PathProblem, Restored, Snapshot } from "./types";

export async function checkContents(store: Store, id: string, files: FileEntry[], pace: Pace): Promise<void> {
  pace.begin("Checking the snapshot");
  for (const file of new Map(files.map((each) => [each.hash, each])).values()) {
    if (pace.add(1)) await pace.rest();
    if (store.has(file) && (await pour(store.chunks(file), pace)).hash === file.hash) continue;
    // Remove the damaged object and the indexes, or later snapshots would go on referring to it.
    rmSync(store.objectPath(file.hash), { force: true });
    for (const index of store.indexFiles()) rmSync(index, { force: true });
    throw new UserError(`Snapshot ${id} is damaged: its copy of ${file.path} is missing or has changed.`);
  }
}

function filesToWrite(present: Listing, wanted: Listing): FileEntry[] {
  return [...wanted.values()]
    .filter((entry) => entry.type === "file")
    .filter((file) => !isAsWanted(present.get(file.path), file));
}

function makeFolder(folder: string): void {
  checkPlace(folder);
  if (realFolder(folder) !== folder)
    throw new UserError(`${folder} now leads through a link, and a restore follows none.`);
  try {
    if (!lstatSync(folder, { throwIfNoEntry: false })) mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new UserError(`Cannot make the folder ${folder}: ${causeOf(error)}.`);
  }
  checkFolder(folder);
}

async function checkNoJob(folder: string): Promise<void> {
  const job = (await runningJobs()).find((each) => !each.paused && isWithin(each.folder, folder));
  if (job) throw new UserError(`Run ${job.run_id} is working in ${job.folder}. Pause it, or let it end.`);
}

/** `onSaved` hears of the undo snapshot before anything is changed. */
export function restoreSnapshot(
  store: Store,
  snapshot: Snapshot,
  pace: Pace,
  { folder = snapshot.folder, onSaved }: { folder?: string | null; onSaved?(undo: Snapshot): void } = {},
): Promise<Restored> {
  const { id } = snapshot;
  if (folder === null)
    throw new UserError(
      `Snapshot ${id} is of no folder. Use \`sandbox-audit workspace create DIR --from ${id}\`.`,
    );
  const restore = async (): Promise<Restored> => {
    const wanted = store.listing(store.find(id));
    await checkNoJob(folder);
    makeFolder(folder);
    const statuses = new Map<string, Stats>();
    const onStatus = (path: string, status: Stats): unknown => statuses.set(path, status);
    const request = {
      folder,
      reason: "before-restore",
      label: `Before restoring ${id}`,
      rereads: true,
    } as const;
    const { snapshot: undo, listing: present } = await saveFolder(store, { ...request, onStatus }, pace);
    await checkContents(store, id, filesToWrite(present, wanted), pace);
    onSaved?.(undo);
    const foreign = foreignPaths(folder);
    return {
      undo,
      problems: await rewriteFolder(folder, { store, present, statuses, wanted, foreign, pace }),
    };
  };
  return store.locked({ shared: true }, pace, () => store.locked({ shared: false, folder }, pace, restore));
}

/** Makes a folder if need be, fills it `from` a snapshot, and takes its first snapshot. */
export async function createWorkspace(
  store: Store,
  { folder, from, label }: { folder: string; from?: Snapshot; label?: string },
  pace: Pace,
): Promise<{ snapshot: Snapshot; problems: PathProblem[] }> {
  makeFolder(folder);
  if (from && readdirSync(folder).length > 0)
    throw new UserError(`${folder} is not empty. A snapshot is unpacked only into a new or empty folder.`);
  const restored = from && (await restoreSnapshot(store, from, pace, { folder }));
  // The snapshot that would undo the restore is of an empty folder, so it is not worth keeping.
  if (restored) store.forget(restored.undo);
  const { snapshot } = await takeSnapshot(store, { folder, reason: "manual", label }, pace);
  return { snapshot, problems: restored?.problems ?? [] };
}
