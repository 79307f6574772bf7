import type { FileChange } from "@/lib/events/types";
import { UserError } from "@/lib/node/system/errors";
import { diffText, MAX_TEXT_BYTES } from "@/lib/text/diff";
import { checkFolder, foreignPaths } from "./bounds";
import { compare, describeDifference } from "./compare";
import { chunksOf, pour } from "./content";
import { FileIndex } from "./file-index";
import type { Listing } from "./listing";
import type { Pace } from "./pace";
import { scanFolder, type ScanSettings } from "./scan";
import { Staging } from "./staging";
import type { Store } from "./store";
import { hasNewText, textOf } from "./text-diff";
import type { Snapshot } from "./types";

export function latestSnapshot(store: Store, folder: string): Snapshot {
  const latest = store.snapshots().findLast((each) => each.folder === folder);
  if (latest) return latest;
  throw new UserError(`${folder} has no snapshot. \`sandbox-audit workspace snapshot\` takes one.`);
}

/** Lists the folder as it is now, without adding to the store. Small files are copied into `texts`, if given. */
function presentListing(
  store: Store,
  { id, folder }: Snapshot,
  pace: Pace,
  texts?: Staging,
): Promise<Listing> {
  if (folder === null)
    throw new UserError(`Snapshot ${id} is of no folder. Name another to compare it with.`);
  checkFolder(folder);
  const take: ScanSettings["take"] = (descriptor, size) =>
    texts && size <= MAX_TEXT_BYTES
      ? texts.addFile(descriptor, size)
      : pour(chunksOf(descriptor, size), pace);
  pace.begin("Comparing");
  return scanFolder(folder, {
    foreign: foreignPaths(folder),
    index: new FileIndex(store, folder, {}),
    pace,
    take,
  });
}

/** Without `to`, compares a snapshot with its folder as that is now. */
export function diffSnapshots(
  store: Store,
  { from, to, patch }: { from: Snapshot; to?: Snapshot; patch?: boolean },
  pace: Pace,
): Promise<FileChange[]> {
  return store.locked({ shared: true }, pace, async () => {
    const texts = new Staging(store, pace);
    try {
      const before = store.listing(from);
      const after = to
        ? store.listing(to)
        : await presentListing(store, from, pace, patch ? texts : undefined);
      const changes: FileChange[] = [];
      for (const difference of compare(before, after)) {
        const sides = patch && hasNewText(difference) ? [difference.before, difference.after] : [];
        const [old, now] = sides.map((entry) =>
          textOf(entry, (hash) => texts.read(hash) ?? store.readWhole(hash)),
        );
        const diff = old !== undefined && now !== undefined && diffText(old, now);
        changes.push({ ...describeDifference(difference), ...(diff && { diff }) });
        if (pace.add(0)) await pace.rest();
      }
      return changes;
    } finally {
      texts.discard();
    }
  });
}
