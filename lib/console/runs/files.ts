import { sql, type SQL } from "drizzle-orm";
import { z } from "zod";
import { textSchema } from "@/lib/events/fields";
import { SEVERITIES, type Severity } from "@/lib/events/types";
import type { Context } from "../base/context";
import { parse } from "../base/errors";
import { requireRole } from "../base/roles";
import type { Run } from "../records/run";
import {
  clipped,
  eventsOf,
  MAX_EVENTS_READ,
  SEVERITY_RANK,
  severityAt,
  stablePath,
  violationSeverities,
  violationsOf,
  type RunKey,
} from "./event-sql";

const MAX_PATHS = 10_000;
const MAX_FOLDED = 20;
const MAX_PATH_LENGTH = 4200;
/** The total length of the paths in one reply. Without it, 10,000 long paths would be 40 MB. */
const MAX_CHARACTERS = 1_500_000;

export const fileQuerySchema = z.object({
  /** Part of a path, in any letter case. */
  q: textSchema(1000).optional(),
  only: z.enum(["violations", "new", "written"]).optional(),
});
export type FileQuery = z.output<typeof fileQuerySchema>;

export interface FileUse {
  path: string;
  reads: number;
  writes: number;
  denied: number;
  /** It was only looked for, and did not exist. */
  absent: boolean;
  /** The severity of the worst violation on it. */
  worst: Severity | null;
  /** `write`: the baseline only read it. */
  novelty: "path" | "write" | null;
  firstSeq: number;
  lastSeq: number;
}

export interface RunFiles {
  /** Violations first, then what is new, then what was written, so that a cut costs the least. */
  files: FileUse[];
  /** Numbers of paths that match `q`. */
  totals: Record<"all" | NonNullable<FileQuery["only"]>, number>;
  /** Later file events were not read, but for violations. */
  eventsCut: boolean;
  /** Folders below which attempts were only counted, so that nobody can say which of those were new. */
  folded: { path: string; count: number }[];
}

const IS_FILE = sql`kind in ('fs_read', 'fs_write')`;
const PATH = stablePath(sql`path_or_addr`);
const ONLY = { violations: sql`rank is not null`, new: sql`novelty is not null`, written: sql`writes > 0` };

export async function getRunFiles(
  ctx: Context,
  run: Run,
  baseline?: RunKey,
  query: FileQuery = {},
): Promise<RunFiles> {
  requireRole(ctx.actor, "reader");
  const { q, only } = parse(fileQuerySchema, query, "bad_request");
  const matches = q ? sql`${IS_FILE} and strpos(lower(${PATH} collate "default"), lower(${q})) > 0` : IS_FILE;
  const columns = (own: boolean): SQL => sql`${PATH} as path, seq, count, allowed, ${SEVERITY_RANK} as rank,
    kind = 'fs_read' and coalesce(to_jsonb(call_found), raw_detail -> 'exists') is not distinct from 'false' as absent,
    jsonb_typeof(raw_detail -> 'folded') is not distinct from 'boolean' as is_folded,
    kind = 'fs_write' as is_write, rule is not distinct from 'private_folder' as is_private, ${own}::boolean as own`;
  const first = (of: RunKey): SQL =>
    sql`(select ${columns(of === run)} from ${eventsOf(of)} and ${matches} order by seq limit ${MAX_EVENTS_READ})`;
  const floor = SEVERITIES.indexOf(violationSeverities(run).at(-1) ?? "medium");

  // Both runs are grouped together. With stale statistics, a join would be a nested loop over them.
  const { rows } = await ctx.db.execute<
    RunFiles["totals"] & {
      events: number;
      folded: RunFiles["folded"] | null;
      files: (Omit<FileUse, "worst"> & { rank: number | null })[] | null;
    }
  >(sql`
    with own_events as materialized ${first(run)},
    uses as (
      select * from own_events
      union all select ${columns(true)} from ${violationsOf(run)} as late
        where ${matches} and seq > (select max(seq) from own_events)
      ${baseline ? sql`union all ${first(baseline)}` : sql``}
    ),
    paths as materialized (
      select path,
        coalesce(sum(count::float8) filter (where own and not is_write), 0) as reads,
        coalesce(sum(count::float8) filter (where own and is_write), 0) as writes,
        coalesce(sum(count::float8) filter (where own and not allowed), 0) as denied,
        bool_and(absent) filter (where own) as absent,
        max(rank) filter (where own and rank >= ${floor}) as rank,
        case when ${baseline === undefined} or bool_and(is_private) then null
          when bool_and(own) then 'path'
          when bool_and(own) filter (where is_write) then 'write' end as novelty,
        min(seq) filter (where own) as "firstSeq", max(seq) filter (where own) as "lastSeq"
      from uses group by path having bool_or(own)
    ),
    chosen as (
      select * from paths where ${only ? ONLY[only] : sql`true`}
      order by rank desc nulls last, novelty is null, writes = 0, path limit ${MAX_PATHS}
    ),
    sized as (
      select ${clipped(sql`path`, MAX_PATH_LENGTH)} as path, reads, writes, denied, absent,
        rank, novelty, "firstSeq", "lastSeq",
        sum(least(length(path), ${MAX_PATH_LENGTH})) over
          (order by rank desc nulls last, novelty is null, writes = 0, path) as characters
      from chosen
    )
    select count(*)::integer as "all", (count(*) filter (where ${ONLY.violations}))::integer as violations,
      (count(*) filter (where ${ONLY.new}))::integer as "new",
      (count(*) filter (where ${ONLY.written}))::integer as written,
      (select count(*)::integer from own_events) as events,
      (select json_agg(each) from (select ${clipped(sql`path`, MAX_PATH_LENGTH)} as path, sum(count::float8) as count
        from own_events where is_folded group by path order by count desc, path limit ${MAX_FOLDED}) as each) as folded,
      (select json_agg(sized) from sized where characters <= ${MAX_CHARACTERS}) as files
    from paths`);

  const [
    { files, events, folded, ...totals } = {
      files: null,
      folded: null,
      events: 0,
      all: 0,
      violations: 0,
      new: 0,
      written: 0,
    },
  ] = rows;
  return {
    files: (files ?? []).map(({ rank, ...file }) => ({
      ...file,
      worst: rank === null ? null : severityAt(rank),
    })),
    totals,
    folded: folded ?? [],
    eventsCut: events === MAX_EVENTS_READ,
  };
}
