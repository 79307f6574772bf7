import { lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "@/lib/node/system/errors";
import { syncPath } from "@/lib/node/system/files";
import { readIndex } from "./file-index";
import { runningJobs } from "./jobs";
import type { Pace } from "./pace";
import type { Store } from "./store";
import type { Cleaned, CleanupOptions, Snapshot } from "./types";

const DEFAULT_AGE_MS = 30 * 8.64e7;
const BLOCK_BYTES = 512;

async function neededBy(store: Store, snapshots: Snapshot[], pace: Pace): Promise<Set<string>> {
  const needed = new Set<string>();
  pace.begin("Reading the snapshots that stay");
  for (const snapshot of new Map(snapshots.map((each) => [each.tree, each])).values()) {
    needed.add(snapshot.tree);
    for (const entry of store.listing(snapshot).values()) if (entry.type === "file") needed.add(entry.hash);
    if (pace.add(snapshot.files)) await pace.rest();
  }
  return needed;
}

/** Whatever points at an object goes before the object does, so that an interrupted cleanup breaks nothing. */
function removeRecords(store: Store, removed: Snapshot[], stay: Snapshot[]): void {
  for (const snapshot of removed) store.forget(snapshot);
  const trees = new Set(stay.map(({ tree }) => tree));
  for (const name of readdirSync(store.path("folders"))) {
    const file = store.path("folders", name);
    if (!trees.has(readIndex(file)?.tree ?? "")) rmSync(file);
  }
  for (const part of ["snapshots", "folders"] as const) syncPath(store.path(part));
  for (const name of readdirSync(store.path("staging")))
    rmSync(store.path("staging", name), { recursive: true, force: true });
}

export function cleanUp(store: Store, options: CleanupOptions, pace: Pace): Promise<Cleaned> {
  const { olderThanMs = DEFAULT_AGE_MS, quarantined = false, dryRun = false } = options;
  if (!(olderThanMs >= 0)) throw new UserError("olderThanMs must be a number, zero or more.");
  // Taken now, so that a snapshot which this waits for is never too old.
  const cutOff = Date.now() - olderThanMs;
  return store.locked({ shared: false }, pace, async () => {
    const running = new Set<string | null>((await runningJobs()).map(({ run_id }) => run_id));
    const isSpared = (each: Snapshot): boolean =>
      running.has(each.run_id) || (each.quarantined && !quarantined);
    const isOld = ({ created_at }: Snapshot): boolean => Date.parse(created_at) < cutOff;
    const all = store.snapshots();
    const removed = all.filter((each) => isOld(each) && !isSpared(each));
    const stay = all.filter((each) => !isOld(each) || isSpared(each));
    const needed = await neededBy(store, stay, pace);
    if (!dryRun) removeRecords(store, removed, stay);

    pace.begin("Cleaning up");
    let freed = 0;
    for (const prefix of readdirSync(store.path("objects"))) {
      for (const rest of readdirSync(store.path("objects", prefix))) {
        if (needed.has(prefix + rest)) continue;
        const file = join(store.path("objects", prefix), rest);
        const bytes = lstatSync(file).blocks * BLOCK_BYTES;
        if (!dryRun) rmSync(file);
        freed += bytes;
        if (pace.add(1, bytes)) await pace.rest();
      }
    }
    return { removed, spared: stay.filter(isOld), freed_bytes: freed };
  });
}
