import { listProcNumbers } from "./read";
import { readStat, type ProcessStat } from "./stat";

/** The kernel's own `children` files are optional, and skip entries while siblings exit. */
export function readAllProcesses(): ProcessStat[] {
  return listProcNumbers("").flatMap((pid) => readStat(pid) ?? []);
}

/** The roots and their descendants among `all`, each once, parents first. */
export function withDescendants(roots: ProcessStat[], all: ProcessStat[]): ProcessStat[] {
  const childrenOf = new Map<number, ProcessStat[]>();
  for (const stat of all) {
    const siblings = childrenOf.get(stat.ppid);
    if (siblings) siblings.push(stat);
    else childrenOf.set(stat.ppid, [stat]);
  }

  const rootPids = new Set(roots.map(({ pid }) => pid));
  const tree = new Set<ProcessStat>();
  for (const start of [roots.filter(({ ppid }) => !rootPids.has(ppid)), roots]) {
    for (const root of start) tree.add(root);
    for (const parent of tree) {
      for (const child of childrenOf.get(parent.pid) ?? []) {
        // A child older than its parent means that the parent's pid was recycled during the scan.
        if (child.startTicks >= parent.startTicks) tree.add(child);
      }
    }
  }
  return [...tree];
}

/** A process and its descendants, parents first. An orphan has a new parent, so it is not among them. */
export function readProcessTree(rootPid: number): ProcessStat[] {
  const all = readAllProcesses();
  return withDescendants(
    all.filter(({ pid }) => pid === rootPid),
    all,
  );
}
