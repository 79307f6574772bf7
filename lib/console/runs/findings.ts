import { sql } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import type { Severity } from "@/lib/events/types";
import {
  clipped,
  givenRuns,
  IN_GIVEN_RUN,
  NOT_A_FILE,
  SEVERITY_RANK,
  severityAt,
  type RunKey,
} from "./event-sql";

const MAX_SHOWN = 30;
const MAX_READ_A_RUN = 5000;
const MAX_TEXT_LENGTH = 500;

/** What a scan of the code or an inspection of the output reported, with its repeats. */
export interface CheckFinding {
  severity: Severity;
  count: number;
  target: string;
  /** Any sender may have filled these in. */
  detail: Record<"source" | "type" | "message" | "excerpt" | "file" | "cell" | "line", string | null>;
}

export interface CheckFindings {
  shown: CheckFinding[];
  hasMore: boolean;
}

const DETAIL = sql.join(
  ["source", "type", "message", "excerpt", "file", "cell", "line"].map(
    (key) => sql`${key}::text, ${clipped(sql`(raw_detail ->> ${key}::text)`, MAX_TEXT_LENGTH)}`,
  ),
  sql`, `,
);

/** Worst first. The types take turns for the room, so that many of one cannot hide another. */
export async function readCheckFindings(db: Queryable, runs: RunKey[]): Promise<CheckFindings> {
  const { rows } = await db.execute<Omit<CheckFinding, "severity"> & { rank: number }>(sql`
    with folded as (
      select target, detail, max(rank) as rank, sum(count)::float8 as count, min(found.id) as first
      from ${givenRuns(runs)}, lateral (
        select id, count, ${SEVERITY_RANK} as rank, ${clipped(sql`path_or_addr`, MAX_TEXT_LENGTH)} as target,
          jsonb_build_object(${DETAIL}) as detail
        from sandbox_audit_event
        where ${IN_GIVEN_RUN} and ${NOT_A_FILE} and kind = 'finding'
        order by seq limit ${MAX_READ_A_RUN}) as found
      group by target, detail)
    select target, detail, rank, count from folded
    order by rank desc, row_number() over (partition by rank, detail ->> 'type' order by first), first
    limit ${MAX_SHOWN + 1}`);
  return {
    shown: rows
      .slice(0, MAX_SHOWN)
      .map(({ rank, ...finding }) => ({ ...finding, severity: severityAt(rank) })),
    hasMore: rows.length > MAX_SHOWN,
  };
}
