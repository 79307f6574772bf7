import { expect, test } from "vitest";
import { fileRows } from "./file-rows";
import { outlineOf, type TreeRow, unfolded, walk, withAncestors } from "./outline";

const ROWS: TreeRow[] = [
  { id: "a", depth: 0 },
  { id: "b", depth: 1, worst: "medium" },
  { id: "c", depth: 2, worst: "high" },
  { id: "d", depth: 1 },
  { id: "e", depth: 2, isNew: true },
  { id: "f", depth: 0 },
];

test("a node knows the worst of what it holds", () => {
  expect(outlineOf(ROWS).slice(0, 4)).toMatchObject([
    { descendants: 4, childCount: 2, worstBelow: "high", newBelow: true },
    { descendants: 1, position: 1, worstBelow: "high", newBelow: false },
    { descendants: 0, worstBelow: undefined },
    { descendants: 1, position: 2, worstBelow: undefined, newBelow: true },
  ]);
});

test.each([
  ["", "abcdef"],
  ["b", "abdef"],
  ["ab", "af"],
  ["cd", "abcdf"],
])("closing %j leaves %s", (closed, shown) => {
  const nodes = unfolded(outlineOf(ROWS), ({ row }) => !closed.includes(row.id));
  expect(nodes.map(({ row }) => row.id).join("")).toBe(shown);
});

test.each([
  ["e", "ade"],
  ["cf", "abcf"],
  ["bd", "abd"],
  ["", ""],
])("a filter for %j keeps %j", (sought, kept) => {
  const rows = withAncestors(ROWS, ({ id }) => sought.includes(id));
  expect(rows.map(({ id }) => id).join("")).toBe(kept);
});

test("a chain of 50,000 overflows no stack", () => {
  const rows: TreeRow[] = [];
  walk([0], (node, depth) => (rows.push({ id: String(node), depth }) < 50_000 ? [node + 1] : []));
  expect(outlineOf(rows)[0]!.descendants).toBe(49_999);
});

const filesOf = (...paths: string[]) =>
  fileRows(
    paths.map((path) => ({
      path,
      reads: 1,
      writes: 0,
      denied: 0,
      absent: false,
      worst: null,
      novelty: null,
      firstSeq: 1,
      lastSeq: 1,
    })),
  );

test("files make a tree in which bare folders merge and counts add up", () => {
  const rows = filesOf("/usr", "/usr/lib/x/f10", "/usr/lib/x/f2", "/", "pipe:[7]", "/etc/hosts");
  expect(rows.map(({ depth, name, reads }) => `${" ".repeat(depth)}${name} ${reads}`)).toEqual([
    "/ 1",
    "/etc/hosts 1",
    "/usr 3",
    " lib/x 2",
    "  f2 1",
    "  f10 1",
    "pipe:[7] 1",
  ]);
});

test("no odd path loses its row", () => {
  const paths = ["", "/a", "/a/", "/a//b", "a", "/x".repeat(2000), "/x".repeat(1999)];
  expect(
    filesOf(...paths)
      .flatMap(({ use }) => use?.path ?? [])
      .sort(),
  ).toEqual(paths.sort());
});
