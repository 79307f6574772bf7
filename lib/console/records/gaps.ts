import { sql } from "drizzle-orm";
import { events, rejectedEvents } from "@/db/schema";

// For queries on `run`. Its name is written out, because Drizzle drops it where a query has one table.
const inRun = sql`analysis_id = run.analysis_id and run_id = run.id`;

/** A rejected event may since have been corrected and sent again. */
export const rejectedCount = sql`(select count(*) from ${rejectedEvents} as rejected where ${inRun}
  and not exists (select from ${events} where ${inRun} and seq = rejected.seq))`.mapWith(Number);

/** Places in `seq` for which nothing has arrived. */
export const missingCount = sql`(greatest(run.last_seq, 0,
    (select max(seq) from ${events} where ${inRun}),
    (select max(seq) from ${rejectedEvents} where ${inRun})
  ) - run.event_count - ${rejectedCount})`.mapWith(Number);
