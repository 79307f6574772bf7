"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { EVENTS_PATH } from "../paths";
import { ButtonLink } from "../ui/button";
import { FilterChip } from "../ui/filter-chip";
import { SearchBox } from "../ui/search-box";
import { useFilters } from "./filter-state";
import { TimeRange } from "./time-range";

/** Filters that no control shows. */
const CHIPS = ["label", "target", "rule", "cursor"];
/** These parameters change how events are shown, and filter nothing. */
const DISPLAY = ["group", "columns", "live", "limit"];

export function FilterBar(): ReactNode {
  const { filters, change } = useFilters();
  const parameters = [...useSearchParams()].filter(([, value]) => value);
  const keeping = (keep: (name: string, value: string) => boolean): string => {
    const kept = parameters.filter(
      ([name, value]) => name !== "cursor" && name !== "event" && keep(name, value),
    );
    return kept.length > 0 ? `${EVENTS_PATH}?${new URLSearchParams(kept)}` : EVENTS_PATH;
  };

  return (
    <div role="search" className="flex flex-wrap items-center gap-2 [&_input[type=search]]:basis-36">
      <SearchBox label="Path or address" value={filters.q} onCommit={(q) => change({ q })} />
      <SearchBox
        label="Analysis id"
        value={filters.analysis_id}
        onCommit={(analysis_id) => change({ analysis_id })}
      />
      <SearchBox label="Run id" value={filters.run_id} onCommit={(id) => change({ run_id: id.trim() })} />
      <SearchBox
        // A label becomes a chip, and the box starts empty for the next.
        key={filters.label.length}
        label="Label: key=value"
        value=""
        onCommit={(label) => change({ label: [...new Set([...filters.label, label])] })}
      />
      <TimeRange />
      {parameters
        .filter(([name]) => CHIPS.includes(name))
        .map(([name, value], index) => (
          <FilterChip
            key={index}
            name={name}
            value={value}
            without={keeping((otherName, otherValue) => otherName !== name || otherValue !== value)}
          />
        ))}
      {parameters.some(([name]) => name !== "event" && !DISPLAY.includes(name)) && (
        <ButtonLink href={keeping((name) => DISPLAY.includes(name))} prefetch={false} variant="quiet">
          Clear filters
        </ButtonLink>
      )}
    </div>
  );
}
