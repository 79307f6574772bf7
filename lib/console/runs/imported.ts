import { sql } from "drizzle-orm";
import { IMPORTED } from "@/lib/events/imported";

const MARK = sql.raw(`'${IMPORTED}'`);

export const IS_IMPORTED = sql`run.isolation = ${MARK}`;
/** No collector ran an import, and no policy was in force, so it says nothing of either. */
export const NOT_IMPORTED = sql`run.isolation is distinct from ${MARK}`;
