/**
 * The walks for a query that spans Citus's shards. There a subquery cannot run once for each row of another, unless
 * the two share an analysis. So every shard gives its own newest matches, and the coordinator merges them.
 */
import { and, sql, type SQL } from "drizzle-orm";
import { events } from "@/db/schema";
import { amongRunsLabelled, matchingDetail } from "./event-rows";
import { matchingWanted, type Walks, type Wanted } from "./walks";

const scanEachShard = (wanted: Wanted, within?: SQL): SQL =>
  sql`select * from ${events} where ${matchingWanted(wanted, within)} order by ts desc, id desc limit ${wanted.limit}`;

export const ACROSS_SHARDS: Walks = {
  walk: (wanted) => scanEachShard(wanted),
  walkEachKey: (wanted, keys) => scanEachShard(wanted, keys.havingAny(keys.rows)),
  testOfRow: ({ q, label }) =>
    and(matchingDetail({ q }), label?.length ? amongRunsLabelled(label) : undefined),
};
