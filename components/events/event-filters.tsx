"use client";

import { LoaderCircle } from "lucide-react";
import { parseAsArrayOf, parseAsString, useQueryStates } from "nuqs";
import { type ReactNode, useTransition } from "react";
import type { Summary } from "@/lib/audit/summarise";
import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import { EVENTS_PATH, eventsPath, type Query } from "../paths";
import { SeverityBadge } from "../ui/badge";
import { ButtonLink } from "../ui/button";
import { FilterChip } from "../ui/filter-chip";
import { MultiSelect } from "../ui/multi-select";
import { SearchBox } from "../ui/search-box";
import { KIND_LABELS } from "./kind-labels";

const text = parseAsString.withDefault("");
const list = parseAsArrayOf(parseAsString).withDefault([]);

/** The parameters that have a control. Any other filter in the URL is shown as a chip. */
const CONTROLS = { analysis_id: text, q: text, severity: list, kind: list, cursor: text };

export function EventFilters({ query, summary }: { query: Query; summary: Summary }): ReactNode {
  const [loading, startTransition] = useTransition();
  const [filters, setFilters] = useQueryStates(CONTROLS, {
    shallow: false,
    history: "push",
    startTransition,
  });
  const change = (changes: Partial<typeof filters>): void => void setFilters({ ...changes, cursor: null });
  const chips = Object.entries(query).filter(([name]) => !(name in CONTROLS));

  return (
    <div role="search" className="flex flex-wrap items-center gap-2">
      <SearchBox
        label="Analysis id"
        value={filters.analysis_id}
        onCommit={(analysis_id) => change({ analysis_id })}
      />
      <SearchBox label="Path or address" value={filters.q} onCommit={(q) => change({ q })} />
      <MultiSelect
        label="Severity"
        selected={filters.severity}
        onChange={(severity) => change({ severity })}
        options={SEVERITIES.toReversed().map((value) => ({
          value,
          label: <SeverityBadge severity={value} />,
          count: summary.by_severity[value],
        }))}
      />
      <MultiSelect
        label="Kind"
        selected={filters.kind}
        onChange={(kind) => change({ kind })}
        options={EVENT_KINDS.map((value) => ({
          value,
          label: KIND_LABELS[value],
          count: summary.by_kind[value],
        }))}
      />
      {chips.map(([name, value]) => (
        <FilterChip
          key={name}
          name={name}
          value={[value].flat().join(", ")}
          without={eventsPath({ ...query, [name]: undefined, cursor: undefined })}
        />
      ))}
      {Object.keys(query).some((name) => name !== "cursor") && (
        <ButtonLink href={EVENTS_PATH} prefetch={false} variant="quiet">
          Clear filters
        </ButtonLink>
      )}
      {loading && <LoaderCircle role="img" aria-label="Loading" className="size-4 animate-spin text-muted" />}
    </div>
  );
}
