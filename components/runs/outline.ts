import { isAtLeast, type Severity } from "@/lib/events/types";

/** A tree travels as a flat list, each row before its descendants, so that no depth can overflow a stack. */
export interface TreeRow {
  id: string;
  depth: number;
  /** The severity of its own worst violation. */
  worst?: Severity | null;
  isNew?: boolean;
}

export interface OutlineNode<Row extends TreeRow = TreeRow> {
  row: Row;
  parent: OutlineNode<Row> | undefined;
  /** Among its siblings, from 1. */
  position: number;
  childCount: number;
  descendants: number;
  worstBelow: Severity | undefined;
  newBelow: boolean;
}

export function worse(a?: Severity | null, b?: Severity | null): Severity | undefined {
  return (a && b ? (isAtLeast(a, b) ? a : b) : (a ?? b)) ?? undefined;
}

export function outlineOf<Row extends TreeRow>(rows: readonly Row[]): OutlineNode<Row>[] {
  const ancestors: OutlineNode<Row>[] = [];
  let roots = 0;
  const nodes = rows.map((row) => {
    ancestors.length = row.depth;
    const parent = ancestors.at(-1);
    const position = parent ? ++parent.childCount : ++roots;
    const node = {
      row,
      parent,
      position,
      childCount: 0,
      descendants: 0,
      worstBelow: undefined,
      newBelow: false,
    };
    ancestors.push(node);
    return node;
  });
  for (const { row, parent, descendants, worstBelow, newBelow } of nodes.toReversed()) {
    if (!parent) continue;
    parent.descendants += descendants + 1;
    parent.worstBelow = worse(parent.worstBelow, worse(row.worst, worstBelow));
    parent.newBelow ||= newBelow || row.isNew === true;
  }
  return nodes;
}

/** Leaves out what lies inside a closed node. */
export function unfolded<Node extends OutlineNode>(
  nodes: readonly Node[],
  isOpen: (node: Node) => boolean,
): Node[] {
  let hidden = 0;
  return nodes.filter((node) => {
    if (hidden-- > 0) return false;
    hidden = isOpen(node) ? 0 : node.descendants;
    return true;
  });
}

/** The rows that match, and those that lead to them. */
export function withAncestors<Row extends TreeRow>(
  rows: readonly Row[],
  matches: (row: Row) => boolean,
): Row[] {
  let depthKept = 0;
  return rows
    .toReversed()
    .filter((row) => {
      if (row.depth >= depthKept && !matches(row)) return false;
      depthKept = row.depth;
      return true;
    })
    .reverse();
}

/** Visits a forest in the order of its rows. `visit` gives a node's children. */
export function walk<Node>(
  roots: readonly Node[],
  visit: (node: Node, depth: number) => readonly Node[],
): void {
  const waiting = roots.map((node) => ({ node, depth: 0 })).reverse();
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    for (const node of visit(next.node, next.depth).toReversed())
      waiting.push({ node, depth: next.depth + 1 });
  }
}
