import { and, eq, sql, type SQL } from "drizzle-orm";
import { isDistributed } from "@/db/citus";
import type { Queryable } from "@/db/client";
import { events, hashOf, runs, targets } from "@/db/schema";
import { containing, equalByHash, runsLabelled } from "./event-rows";
import { ON_ONE_NODE, type Keys, type Wanted } from "./walks";
import { ACROSS_SHARDS } from "./sharded-walks";

/** Events read in the first trial. Each later one reads `GROWTH` times as many. */
const FIRST_EFFORT = 1000;
const GROWTH = 4;
/** When one event in this many matches, a walk is the better bet, however few the keys. */
const DENSE = 50;

/**
 * A query for the newest matching events. Every way gives the same rows, so the trials only decide the speed.
 *
 * No index on events serves `q` or `label`. What is common is soon found by walking back in time,
 * and what is rare through its few targets or runs. Statistics cannot tell which a term is, least of all
 * one that is common only in old events. So both ways are tried with growing effort, until one is enough.
 */
export async function newestEvents(db: Queryable, wanted: Wanted): Promise<SQL> {
  const { q, label, ...indexed } = wanted.filters;
  // Within one analysis, Citus hands the whole query to one worker, which can run any SQL.
  const { walk, walkEachKey, testOfRow } =
    !indexed.analysis_id && (await isDistributed(db)) ? ACROSS_SHARDS : ON_ONE_NODE;
  const unindexed = testOfRow({ q, label, analysis_id: indexed.analysis_id });
  if (!unindexed || indexed.target) return walk(wanted);

  for (let effort = FIRST_EFFORT; ; effort *= GROWTH) {
    const { rows } = await db.execute<{ read: number; found: number }>(sql`
      select count(*)::float8 as read, (count(*) filter (where ${unindexed}))::float8 as found
      from (${walk({ ...wanted, filters: indexed, limit: effort })}) as ${events}`);
    const { read = 0, found = 0 } = rows[0] ?? {};
    if (found >= wanted.limit || read < effort) return walk(wanted);
    if (found * DENSE >= read) continue;

    for (const keys of keysOf(wanted)) {
      if ((await db.$count(sql`(${keys.rows} limit ${effort}) as keys`)) < effort)
        return walkEachKey(wanted, keys);
    }
  }
}

function* keysOf({ filters: { q, label, analysis_id } }: Wanted): Generator<Keys> {
  if (q) {
    const inAnalysis = analysis_id ? eq(targets.analysisId, analysis_id) : undefined;
    yield {
      rows: sql`select target as key from ${targets} where ${and(containing(targets.target, q), inAnalysis)}`,
      answers: "q",
      having: (key) => equalByHash(events.pathOrAddr, key),
      havingAny: (keys) =>
        sql`${hashOf(events.pathOrAddr)} = any(array(select ${hashOf(sql`key`)} from (${keys}) as keys))`,
    };
  }
  if (label?.length) {
    const inAnalysis = analysis_id ? eq(runs.analysisId, analysis_id) : undefined;
    yield {
      rows: sql`select id as key from ${runs} where ${and(runsLabelled(label), inAnalysis)}`,
      answers: "label",
      having: (key) => eq(events.runId, key),
      havingAny: (keys) => sql`${events.runId} = any(array(${keys}))`,
    };
  }
}
