"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useOptimistic, useTransition } from "react";
import { type Query, withQuery } from "../paths";
import { ButtonLink } from "../ui/button";
import { MultiSelect, type Option } from "../ui/multi-select";
import { SearchBox } from "../ui/search-box";

interface Props {
  path: string;
  query: Query;
  /** The labels of text filters, by parameter. */
  searches: Record<string, string>;
  statuses?: Option[];
  /** Further controls, before the button that clears them all. */
  children?: ReactNode;
}

export function ListFilters({ path, query, searches, statuses, children }: Props): ReactNode {
  const router = useRouter();
  const [loading, startLoading] = useTransition();
  const [shown, show] = useOptimistic(query);
  const textOf = (name: string): string => [shown[name] ?? []].flat().join(",");
  const change = (name: string, value: string): void =>
    startLoading(() => {
      const next = { ...shown, [name]: value, cursor: undefined };
      show(next);
      router.push(withQuery(path, next));
    });
  return (
    <div role="search" className="flex flex-wrap items-center gap-2">
      {Object.entries(searches).map(([name, label]) => (
        <SearchBox key={name} label={label} value={textOf(name)} onCommit={(value) => change(name, value)} />
      ))}
      {statuses && (
        <MultiSelect
          label="Status"
          options={statuses}
          selected={textOf("status").split(",").filter(Boolean)}
          onChange={(selected) => change("status", selected.join(","))}
        />
      )}
      {children}
      {Object.values(shown).some(Boolean) && (
        <ButtonLink variant="quiet" href={path} prefetch={false}>
          Clear filters
        </ButtonLink>
      )}
      <span role="status" className="text-muted">
        {loading && "Loading…"}
      </span>
    </div>
  );
}
