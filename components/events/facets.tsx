"use client";

import { clsx } from "clsx";
import { ChevronDown, ListFilter } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import type { Facet, Overview } from "@/lib/console/events/overview";
import { EVENT_KINDS, RUN_MODES, SEVERITIES } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";
import { SeverityBadge } from "../ui/badge";
import { Button } from "../ui/button";
import { Code } from "../ui/code";
import { formatBound } from "./counts";
import { useFilters } from "./filter-state";
import { KIND_LABELS, MODE_LABELS } from "./kind-labels";

const SHOWN_AT_FIRST = 8;
const SHOWN_WHEN_EMPTY = 3;

interface Choice {
  value: string;
  label: ReactNode;
}

interface GroupProps {
  title: string;
  facet: Facet;
  choices: Choice[];
  selected: string[];
  onToggle(value: string, checked: boolean): void;
  /** Puts the choices without events, and all but the first few, behind a button. */
  folds?: boolean;
}

function FacetGroup({ title, facet, choices, selected, onToggle, folds }: GroupProps): ReactNode {
  const [unfolded, setUnfolded] = useState(false);
  const counts = new Map(facet.values.map(({ value, count }) => [value, count]));
  const occurring = choices.filter(({ value }) => counts.has(value));
  const leading =
    occurring.length > 0 ? occurring.slice(0, SHOWN_AT_FIRST) : choices.slice(0, SHOWN_WHEN_EMPTY);
  const shown = choices.filter(
    (choice) => !folds || unfolded || leading.includes(choice) || selected.includes(choice.value),
  );
  if (choices.length === 0) return null;
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1 px-1.5 text-xs font-medium text-muted">{title}</legend>
      {shown.map(({ value, label }) => {
        const count = counts.get(value);
        return (
          <label
            key={value}
            className="flex min-h-7 cursor-pointer items-center gap-2 rounded px-1.5 hover:bg-ink/5"
          >
            <input
              type="checkbox"
              className="size-3.5 shrink-0 accent-accent"
              checked={selected.includes(value)}
              onChange={({ target }) => onToggle(value, target.checked)}
            />
            <span className="flex min-w-0 grow">{label}</span>{" "}
            <span className="text-xs whitespace-nowrap text-muted tabular-nums">
              {count === undefined && facet.omitted > 0 ? "" : formatBound(count ?? 0, facet.exact)}
            </span>
          </label>
        );
      })}
      {(unfolded || shown.length < choices.length) && (
        <button type="button" onClick={() => setUnfolded(!unfolded)} className="link px-1.5 py-1 text-xs">
          {unfolded ? "Show fewer" : `Show ${choices.length - shown.length} more`}
        </button>
      )}
      {unfolded && facet.omitted > 0 && (
        <p className="px-1.5 text-xs text-muted">Not listed: {counted(facet.omitted, "quieter value")}.</p>
      )}
    </fieldset>
  );
}

export function Facets({ facets }: { facets: Overview["facets"] }): ReactNode {
  const { filters, change } = useFilters();
  const [open, setOpen] = useState(false);
  const id = useId();

  type Wiring = Pick<GroupProps, "facet" | "selected" | "onToggle">;
  const anyOf = (name: "severity" | "kind"): Wiring => ({
    facet: facets[name],
    selected: filters[name],
    onToggle: (value, checked) =>
      change({
        [name]: checked ? [...filters[name], value] : filters[name].filter((other) => other !== value),
      }),
  });
  const oneOf = (name: "blocked" | "host" | "mode"): Wiring => ({
    facet: facets[name],
    selected: [filters[name]],
    onToggle: (value, checked) => change({ [name]: checked ? value : null }),
  });
  const hosts = new Set([...facets.host.values.map(({ value }) => value), filters.host].filter(Boolean));
  const { severity, kind, blocked, host, mode } = filters;
  const active = [...severity, ...kind, blocked, host, mode].filter(Boolean).length;

  return (
    <section
      aria-label="Facets"
      className="lg:sticky lg:top-3 lg:max-h-[calc(100dvh-1.5rem)] lg:overflow-y-auto"
    >
      <Button
        aria-expanded={open}
        aria-controls={id}
        onClick={() => setOpen(!open)}
        className="w-full lg:hidden"
      >
        <ListFilter aria-hidden className="text-muted" /> Severity, kind and more
        {active > 0 && <span className="rounded bg-accent px-1.5 text-xs text-on-accent">{active}</span>}
        <ChevronDown aria-hidden className={clsx("text-muted", open && "rotate-180")} />
      </Button>
      <div id={id} className={clsx("grid gap-4 max-lg:mt-3 sm:max-lg:grid-cols-3", !open && "max-lg:hidden")}>
        <FacetGroup
          title="Severity"
          {...anyOf("severity")}
          choices={SEVERITIES.toReversed().map((value) => ({
            value,
            label: <SeverityBadge severity={value} />,
          }))}
        />
        <FacetGroup
          title="Result"
          {...oneOf("blocked")}
          choices={[
            { value: "true", label: "Blocked" },
            { value: "false", label: "Not blocked" },
          ]}
        />
        <FacetGroup
          title="Kind"
          folds
          {...anyOf("kind")}
          choices={EVENT_KINDS.map((value) => ({ value, label: KIND_LABELS[value] }))}
        />
        <FacetGroup
          title="Mode"
          {...oneOf("mode")}
          choices={RUN_MODES.map((value) => ({ value, label: MODE_LABELS[value] }))}
        />
        <FacetGroup
          title="Host"
          folds
          {...oneOf("host")}
          choices={Array.from(hosts, (value) => ({ value, label: <Code limit={30}>{value}</Code> }))}
        />
      </div>
    </section>
  );
}
