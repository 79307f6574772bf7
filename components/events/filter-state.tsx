"use client";

import { createMultiParser, parseAsNativeArrayOf, parseAsString, useQueryStates, type Values } from "nuqs";
import { createContext, type ReactNode, use, useTransition } from "react";

const text = parseAsString.withDefault("");

/** Reads `a,b` and a repeated parameter, as the API does. */
const list = createMultiParser<string[]>({
  parse: (values) => values.flatMap((value) => value.split(",")).filter(Boolean),
  serialize: (values) => [values.join(",")],
  eq: (a, b) => a.join() === b.join(),
}).withDefault([]);

/** The parameters that the server reads data for. They are taken as text, and checked there. */
const PARAMETERS = {
  analysis_id: text,
  run_id: text,
  label: parseAsNativeArrayOf(parseAsString),
  q: text,
  target: text,
  rule: text,
  severity: list,
  kind: list,
  blocked: text,
  host: text,
  mode: text,
  since: text,
  until: text,
  group: text,
  cursor: text,
  event: text,
};

export type Filters = Values<typeof PARAMETERS>;
type FilterChanges = { [Name in keyof Filters]?: Filters[Name] | null };

interface FilterState {
  filters: Filters;
  /** Makes one history entry. `null` removes a filter. */
  change(changes: FilterChanges): void;
  loading: boolean;
}

const FilterContext = createContext<FilterState | undefined>(undefined);

export function FilterProvider({ children }: { children: ReactNode }): ReactNode {
  const [loading, startTransition] = useTransition();
  const [filters, setFilters] = useQueryStates(PARAMETERS, {
    shallow: false,
    history: "push",
    startTransition,
  });
  const change = (changes: FilterChanges): void => void setFilters({ ...changes, cursor: null, event: null });
  return <FilterContext value={{ filters, change, loading }}>{children}</FilterContext>;
}

export function useFilters(): FilterState {
  const state = use(FilterContext);
  if (!state) throw new Error("useFilters needs a FilterProvider above it.");
  return state;
}
