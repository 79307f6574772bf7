import { sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events } from "@/db/schema";
import type { StoredEvent } from "@/lib/events/stored";
import { SEVERITIES } from "@/lib/events/types";
import { toStoredEvent } from "../events/event-rows";

/** The worst event of each kind and target, worst first. */
export async function readDistinct(
  db: Queryable,
  where: SQL | undefined,
  limit: number,
): Promise<StoredEvent[]> {
  const worstFirst = (severity: unknown): SQL =>
    sql`array_position(${sql.param(SEVERITIES)}::text[], ${severity}) desc`;
  const distinct = db
    .selectDistinctOn([events.kind, events.pathOrAddr])
    .from(events)
    .where(where)
    .orderBy(events.kind, events.pathOrAddr, worstFirst(events.severity), events.id)
    .as("distinct_events");
  const rows = await db
    .select()
    .from(distinct)
    .orderBy(worstFirst(distinct.severity), distinct.id)
    .limit(limit);
  return rows.map(toStoredEvent);
}
