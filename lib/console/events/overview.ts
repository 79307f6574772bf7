import { z } from "zod";
import { eventFiltersSchema } from "@/lib/events/filters";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";
import { barSchema, histogram } from "./histogram";
import { eventSumsSchema, sumsOf } from "./summarise";
import { type Tally, tally } from "./tally";

const FACET_NAMES = ["severity", "kind", "blocked", "host", "mode"] as const;
type FacetName = (typeof FACET_NAMES)[number];

const MAX_FACET_VALUES = 100;

const facetSchema = z.object({
  /** The commonest first. */
  values: z.array(z.object({ value: z.string(), count: z.number() })),
  /** How many rarer values are left out. */
  omitted: z.int(),
  exact: z.boolean(),
});
export type Facet = z.infer<typeof facetSchema>;

export const overviewSchema = eventSumsSchema.extend({
  /** Otherwise the sums and the histogram cover only the newest matching events. */
  exact: z.boolean(),
  histogram: z.array(barSchema),
  facets: z.record(z.enum(FACET_NAMES), facetSchema),
});
export type Overview = z.infer<typeof overviewSchema>;

/** The summary under every event filter, split by time and by facet. */
export async function readOverview(
  ctx: Context,
  query: z.input<typeof eventFiltersSchema> = {},
): Promise<Overview> {
  requireRole(ctx.actor, "reader");
  const filters = parse(eventFiltersSchema, query, "bad_request");
  const counted = await tally(ctx.db, filters);

  // A facet ignores its own filter, so that it tells what choosing another value would give.
  const facet = async (name: FacetName): Promise<Facet> =>
    facetOf(
      name,
      filters[name] === undefined ? counted : await tally(ctx.db, { ...filters, [name]: undefined }),
    );

  return {
    ...(await sumsOf(ctx.db, counted.cells, filters.analysis_id)),
    exact: counted.exact,
    histogram: await histogram(ctx.db, filters, counted),
    facets: {
      severity: await facet("severity"),
      kind: await facet("kind"),
      blocked: await facet("blocked"),
      host: await facet("host"),
      mode: await facet("mode"),
    },
  };
}

function facetOf(name: FacetName, { cells, exact }: Tally): Facet {
  const counts = new Map<string, number>();
  for (const cell of cells) {
    const value = String(cell[name]);
    counts.set(value, (counts.get(value) ?? 0) + cell.count);
  }
  const values = Array.from(counts, ([value, count]) => ({ value, count }))
    .sort((a, b) => b.count - a.count || a.value.localeCompare(b.value))
    .slice(0, MAX_FACET_VALUES);
  return { values, omitted: counts.size - values.length, exact };
}
