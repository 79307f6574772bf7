import { codeOf, UserError } from "@/lib/node/system/errors";
import { checkFolder, foreignPaths } from "./bounds";
import { FileIndex } from "./file-index";
import { causeOf } from "./folder";
import { isForeign, WHY_LEFT_OUT, type Listing } from "./listing";
import type { Pace } from "./pace";
import { scanFolder, type ScanSettings } from "./scan";
import { Staging, type Origin } from "./staging";
import type { Store } from "./store";
import type { PathProblem, Snapshot } from "./types";

export interface SnapshotRequest extends Origin, Pick<ScanSettings, "maxHoleBytes" | "onStatus"> {
  folder: string;
  /** The records of a run, which are no part of its work. */
  alsoOwn?: string[];
  /** Read every file, whatever the index says of it. */
  rereads?: boolean;
}

export interface Taken {
  snapshot: Snapshot;
  listing: Listing;
}

/** The caller holds the store's lock and the folder's. */
export async function saveFolder(store: Store, request: SnapshotRequest, pace: Pace): Promise<Taken> {
  const { folder, alsoOwn, maxHoleBytes, onStatus } = request;
  const staging = new Staging(store, pace);
  try {
    pace.begin("Taking a snapshot");
    const index = new FileIndex(store, folder, request);
    const foreign = foreignPaths(folder, alsoOwn);
    const take = staging.addFile.bind(staging);
    const listing = await scanFolder(folder, { foreign, index, pace, take, maxHoleBytes, onStatus });
    const snapshot = await staging.commit(listing, request);
    index.save(snapshot.tree);
    return { snapshot, listing };
  } catch (error) {
    if (!codeOf(error)?.startsWith("E")) throw error;
    throw new UserError(`Cannot save a snapshot of ${folder} in ${store.root}: ${causeOf(error)}.`);
  } finally {
    staging.discard();
  }
}

export function takeSnapshot(store: Store, request: SnapshotRequest, pace: Pace): Promise<Taken> {
  checkFolder(request.folder);
  return store.locked({ shared: true }, pace, () =>
    store.locked({ shared: true, folder: request.folder }, pace, () => saveFolder(store, request, pace)),
  );
}

export function gapsOf(listing: Listing): PathProblem[] {
  return [...listing.values()].flatMap((entry) =>
    entry.type === "left-out" && !isForeign(entry)
      ? { path: entry.path, message: WHY_LEFT_OUT[entry.why] }
      : [],
  );
}
