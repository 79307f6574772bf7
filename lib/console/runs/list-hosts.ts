import { sql } from "drizzle-orm";
import { z } from "zod";
import type { Context } from "../base/context";
import { ENVIRONMENT_ACTOR, requireRole } from "../base/roles";
import { NOT_IMPORTED } from "./imported";

const collectorSchema = z.object({
  host: z.string(),
  version: z.string().nullable(),
  last_contact_at: z.string(),
  token_name: z.string().nullable(),
  token_revoked: z.boolean(),
});
export type Collector = z.infer<typeof collectorSchema>;

export const collectorListSchema = z.object({ collectors: z.array(collectorSchema), total: z.number() });
export type CollectorList = z.infer<typeof collectorListSchema>;

/** Throw-away machines each bring a new host name. */
const MAX_HOSTS = 500;
const RECENT_RUNS = 50;

/**
 * The hosts heard from most recently. It is read from the runs, since a row for each host would make
 * the ingests of different analyses wait on each other. The recursion hops from host to host in an
 * index, and the last contact is sought among a host's newest runs and its unfinished ones.
 */
export async function listCollectors(ctx: Context): Promise<CollectorList> {
  requireRole(ctx.actor, "admin");
  const { rows } = await ctx.db.execute<Collector & { total: number }>(sql`
    with recursive known (host) as (
      select min(host) from run
      union all
      select (select min(host) from run where run.host > known.host) from known where known.host is not null
    )
    select known.host, newest.collector_version as version, heard.updated_at as last_contact_at,
      case heard.sender_id when ${ENVIRONMENT_ACTOR.id} then ${ENVIRONMENT_ACTOR.name}
        else api_token.name end as token_name,
      api_token.revoked_at is not null as token_revoked,
      (count(*) over ())::integer as total
    from known
    cross join lateral (
      select collector_version from run where run.host = known.host and ${NOT_IMPORTED}
      order by created_at desc limit 1
    ) newest
    cross join lateral (
      (select updated_at, sender_id from run where run.host = known.host and ${NOT_IMPORTED}
        order by created_at desc limit ${RECENT_RUNS})
      union all
      (select updated_at, sender_id from run where run.host = known.host and finished_at is null and ${NOT_IMPORTED})
      order by updated_at desc limit 1
    ) heard
    left join api_token on api_token.id::text = heard.sender_id
    order by heard.updated_at desc, known.host
    limit ${MAX_HOSTS}`);
  return {
    collectors: rows.map((row) =>
      collectorSchema.parse({ ...row, last_contact_at: new Date(row.last_contact_at).toISOString() }),
    ),
    total: rows[0]?.total ?? 0,
  };
}
