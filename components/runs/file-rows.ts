import type { FileUse } from "@/lib/console/runs/files";
import { type TreeRow, walk } from "./outline";

/** Bounds the nodes that one path can make. What lies deeper stays one name. */
const MAX_COMPONENTS = 40;

export interface FileRow extends TreeRow {
  /** Several components, where folders hold nothing else. */
  name: string;
  /** Undefined for a folder that only leads to others. */
  use: FileUse | undefined;
  /** These include everything below it. */
  reads: number;
  writes: number;
}

interface Entry {
  path: string;
  use?: FileUse;
  reads: number;
  writes: number;
  children?: Map<string, Entry>;
}

const NATURAL = new Intl.Collator("en", { numeric: true });

export function fileRows(files: readonly FileUse[]): FileRow[] {
  const top: Entry = { path: "", reads: 0, writes: 0 };
  for (const use of files) {
    // Each piece keeps the slash before it, so the pieces of any text add up to that text.
    const pieces = use.path.split(/(?=\/)/);
    if (pieces.length > MAX_COMPONENTS) pieces.push(pieces.splice(MAX_COMPONENTS).join(""));
    let entry = top;
    for (const piece of pieces) {
      const child = entry.children?.get(piece) ?? { path: entry.path + piece, reads: 0, writes: 0 };
      (entry.children ??= new Map()).set(piece, child);
      entry = child;
      entry.reads += use.reads;
      entry.writes += use.writes;
    }
    // Two long paths can be shortened to the same text. The worse comes first.
    entry.use ??= use;
  }

  const rows: FileRow[] = [];
  walk(childrenOf(top, 0), ({ entry, name }, depth) => {
    const { path: id, use, reads, writes } = entry;
    rows.push({ id, depth, name, use, reads, writes, worst: use?.worst, isNew: Boolean(use?.novelty) });
    return childrenOf(entry, entry.path.length + 1);
  });
  return rows;
}

function childrenOf({ children }: Entry, nameStart: number): { entry: Entry; name: string }[] {
  return [...(children?.values() ?? [])]
    .map((first) => {
      let entry = first;
      while (!entry.use && entry.children?.size === 1) entry = entry.children.values().next().value ?? entry;
      return { entry, name: entry.path.slice(nameStart) || "/" };
    })
    .sort((a, b) => NATURAL.compare(a.name, b.name));
}
