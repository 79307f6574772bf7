import { and, eq, gte, lt } from "drizzle-orm";
import type { z } from "zod";
import { runs } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { parse } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import { runsLabelled } from "@/lib/console/events/event-rows";
import { textSchema } from "@/lib/events/fields";
import { eventFiltersSchema } from "@/lib/events/filters";
import { readDryRuns, type DryRun } from "./read-dry-runs";
import type { Rollout } from "./report";
import { RolloutTally } from "./tally";

const MAX_RUNS_COUNTED = 20_000;

export const rolloutQuerySchema = eventFiltersSchema
  .pick({ host: true, label: true, since: true, until: true })
  .extend({ policy: textSchema(255).optional() });

/** What enforcement would have done to the dry runs that started in `[since, until)`. */
export async function getRollout(
  ctx: Context,
  query: z.input<typeof rolloutQuerySchema> = {},
): Promise<Rollout> {
  requireRole(ctx.actor, "reader");
  const { policy, host, label = [], since, until } = parse(rolloutQuerySchema, query, "bad_request");
  const which = and(
    policy ? eq(runs.policyName, policy) : undefined,
    host ? eq(runs.host, host) : undefined,
    runsLabelled(label),
    since ? gte(runs.startedAt, new Date(since)) : undefined,
    until ? lt(runs.startedAt, new Date(until)) : undefined,
  );
  const tally = new RolloutTally();
  for (let last: DryRun | undefined; ;) {
    const page = await readDryRuns(ctx.db, which, last);
    if (page.length === 0) return { ...tally.report(), counted_since: null };
    if (last && tally.total.dry_runs >= MAX_RUNS_COUNTED) {
      return { ...tally.report(), counted_since: last.startedAt.toISOString() };
    }
    for (const run of page) tally.add(run);
    last = page.at(-1);
  }
}
