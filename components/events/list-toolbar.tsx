"use client";

import { clsx } from "clsx";
import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";
import { GROUPINGS } from "@/lib/events/types";
import type { Query } from "../paths";
import { Button } from "../ui/button";
import { MultiSelect } from "../ui/multi-select";
import { COLUMN_LABELS } from "./event-columns";
import { ExportMenu } from "./export-menu";
import { useFilters } from "./filter-state";
import { COLUMN_NAMES } from "./view";

interface Props {
  /** The filters of the events that are shown. */
  query: Query;
  shownColumns: string[];
  onColumns(names: string[]): void;
  live: boolean;
  interrupted: boolean;
  onLive(live: boolean): void;
}

export function ListToolbar({ query, shownColumns, onColumns, live, interrupted, onLive }: Props): ReactNode {
  const { filters, change, loading } = useFilters();
  return (
    <div className="flex flex-wrap items-center gap-2">
      <div role="group" aria-label="Grouping" className="flex h-8 rounded-md bg-ink/6 p-0.5 max-sm:w-full">
        {["", ...GROUPINGS].map((group) => (
          <button
            key={group}
            type="button"
            aria-pressed={filters.group === group}
            onClick={() => change({ group })}
            className="grow rounded px-2.5 font-medium text-muted hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:ring aria-pressed:ring-edge"
          >
            {group ? `By ${group}` : "Events"}
          </button>
        ))}
      </div>
      <span className="mr-auto size-4">
        {loading && (
          <LoaderCircle role="img" aria-label="Loading" className="size-4 animate-spin text-muted" />
        )}
      </span>
      <Button aria-pressed={live} onClick={() => onLive(!live)}>
        <span
          aria-hidden
          className={clsx(
            "size-2 rounded-full",
            !live ? "border border-muted" : interrupted ? "bg-high" : "bg-good",
          )}
        />
        Live
      </Button>
      {!filters.group && (
        <MultiSelect
          label="Columns"
          selected={shownColumns}
          onChange={(names) => onColumns(COLUMN_NAMES.filter((name) => names.includes(name)))}
          options={COLUMN_NAMES.map((value) => ({ value, label: COLUMN_LABELS[value] }))}
        />
      )}
      <ExportMenu query={query} />
    </div>
  );
}
