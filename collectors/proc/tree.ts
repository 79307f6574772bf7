import { listProcNumbers } from "./read";
import { readStat, type ProcessStat } from "./stat";

/** A process and its descendants, parents first. An orphan has a new parent, so it is not among them. */
export function readProcessTree(rootPid: number): ProcessStat[] {
  const root = readStat(rootPid);
  if (!root) return [];

  // The kernel's own `children` files are optional, and skip entries while siblings exit.
  const childrenOf = new Map<number, ProcessStat[]>();
  for (const pid of listProcNumbers("")) {
    const stat = pid === rootPid ? undefined : readStat(pid);
    if (!stat) continue;
    const siblings = childrenOf.get(stat.ppid);
    if (siblings) siblings.push(stat);
    else childrenOf.set(stat.ppid, [stat]);
  }

  const tree = [root];
  for (const parent of tree) {
    for (const child of childrenOf.get(parent.pid) ?? []) {
      // A child older than its parent means that the parent's pid was recycled during the scan.
      if (child.startTicks >= parent.startTicks) tree.push(child);
    }
  }
  return tree;
}
