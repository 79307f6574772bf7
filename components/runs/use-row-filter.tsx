"use client";

import { type ReactNode, useDeferredValue, useMemo, useState } from "react";
import { SearchInput } from "../ui/search-box";
import { type TreeRow, withAncestors } from "./outline";
import { ShowOnly } from "./show-only";

const TESTS = {
  all: () => true,
  violations: (row: TreeRow) => Boolean(row.worst),
  new: (row: TreeRow) => row.isNew === true,
};

interface Options<Row> {
  placeholder: string;
  total: number;
  hasBaseline: boolean;
  textOf(row: Row): string;
}

/** Filters a tree that is wholly in the browser, and gives the controls for it. */
export function useRowFilter<Row extends TreeRow>(
  rows: readonly Row[],
  { placeholder, total, hasBaseline, textOf }: Options<Row>,
): { matching: Row[]; controls: ReactNode } {
  const [only, setOnly] = useState<keyof typeof TESTS>("all");
  const [typed, setTyped] = useState("");
  const sought = useDeferredValue(typed).trim().toLowerCase();
  const matching = useMemo(
    () =>
      withAncestors(
        rows,
        (row) => TESTS[only](row) && (!sought || textOf(row).toLowerCase().includes(sought)),
      ),
    [rows, only, sought, textOf],
  );
  const controls = (
    <>
      <SearchInput label={placeholder} value={typed} onChange={({ target }) => setTyped(target.value)} />
      <ShowOnly<typeof only>
        value={only}
        onChange={setOnly}
        choices={[
          { value: "all", label: "All", count: total },
          { value: "violations", label: "Violations", count: rows.filter(TESTS.violations).length },
          { value: "new", label: "New", count: hasBaseline ? rows.filter(TESTS.new).length : undefined },
        ]}
      />
    </>
  );
  return { matching, controls };
}
