import type { EventGroups } from "@/lib/console/events/group-events";
import type { EventPage } from "@/lib/console/events/list-events";
import type { Overview } from "@/lib/console/events/overview";
import type { StoredEvent } from "@/lib/events/stored";
import type { Grouping } from "@/lib/events/types";
import type { Query } from "../paths";

/** The columns that can be turned on and off. The sentence is always shown. */
export const COLUMN_NAMES = [
  "time",
  "severity",
  "kind",
  "rule",
  "count",
  "pid",
  "analysis",
  "run",
  "host",
  "mode",
] as const;
export type ColumnName = (typeof COLUMN_NAMES)[number];

/** Stands for an empty choice, since an empty parameter counts as absent. */
export const NO_COLUMNS = "none";
export const DEFAULT_COLUMNS: ColumnName[] = ["time", "severity", "analysis"];

/** What the server read for one address of the page. The browser carries on from here. */
export interface Snapshot {
  /** The event filters alone, as the API takes them. */
  filters: Query;
  limit: number;
  /** Taken before the rest was read, so that no event falls between the two. */
  feedCursor: string;
  page: EventPage;
  overview: Overview;
  grouped?: { by: Grouping; result: EventGroups };
  /** The event that the address names, which need not be on the first page. */
  linked?: StoredEvent;
}

/** Names an event in the page's address. */
export const eventKey = ({ run_id, seq }: StoredEvent): string => `${run_id}.${seq}`;

/** A request carries the page's address twice, with its referrer, and Node takes 16 KiB of headers. */
const MAX_FILTER_CHARACTERS = 400;

/** The filter for events that share a target or a rule. A target too long for an address is found by its end. */
export function sameAs(by: Grouping, key: string): { target?: string; rule?: string; q?: string } {
  const characters = Array.from(key);
  if (by === "rule" || characters.length <= MAX_FILTER_CHARACTERS) return { [by]: key };
  return { q: characters.slice(-MAX_FILTER_CHARACTERS).join("") };
}
