import { sql } from "drizzle-orm";
import { z } from "zod";
import { isDistributed } from "@/db/citus";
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

/** Hops from host to host in an index, and seeks the last contact among a host's newest runs and its unfinished ones. */
const BY_INDEX = sql`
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
    limit ${MAX_HOSTS}`;

/** Citus cannot recurse across shards, so there every run is read. */
const ACROSS_SHARDS = sql`
    with known as materialized (
      select host, max(created_at) as started_at, max(updated_at) as heard_at, (count(*) over ())::integer as total
      from run where ${NOT_IMPORTED} group by host order by heard_at desc, host limit ${MAX_HOSTS}
    ),
    newest as materialized (
      select host, max(collector_version) as version from run join known using (host)
      where run.created_at = known.started_at and ${NOT_IMPORTED} group by host
    ),
    heard as materialized (
      select host, max(sender_id) as sender_id from run join known using (host)
      where run.updated_at = known.heard_at and ${NOT_IMPORTED} group by host
    )
    select host, version, heard_at as last_contact_at, total,
      case sender_id when ${ENVIRONMENT_ACTOR.id} then ${ENVIRONMENT_ACTOR.name} else api_token.name end as token_name,
      api_token.revoked_at is not null as token_revoked
    from known join newest using (host) join heard using (host)
    left join api_token on api_token.id::text = sender_id
    order by heard_at desc, host`;

/**
 * The hosts heard from most recently. It is read from the runs, since a row for each host would make
 * the ingests of different analyses wait on each other.
 */
export async function listCollectors(ctx: Context): Promise<CollectorList> {
  requireRole(ctx.actor, "admin");
  const query = (await isDistributed(ctx.db)) ? ACROSS_SHARDS : BY_INDEX;
  const { rows } = await ctx.db.execute<Collector & { total: number }>(query);
  return {
    collectors: rows.map((row) =>
      collectorSchema.parse({ ...row, last_contact_at: new Date(row.last_contact_at).toISOString() }),
    ),
    total: rows[0]?.total ?? 0,
  };
}
