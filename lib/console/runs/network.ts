import { sql, type SQL } from "drizzle-orm";
import { SEVERITIES, type Severity } from "@/lib/events/types";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import type { Run } from "../records/run";
import {
  clipped,
  eventsOf,
  MAX_EVENTS_READ,
  NOT_A_FILE,
  SEVERITY_RANK,
  severityAt,
  STABLE_ADDRESS,
  violationSeverities,
  violationsOf,
  type RunKey,
} from "./event-sql";

const MAX_TARGETS = 5000;
const MAX_TARGET_LENGTH = 300;

export interface NetworkUse {
  kind: "dns_query" | "net_connect" | "net_listen";
  target: string;
  attempts: number;
  blocked: number;
  /** Against policy, but not stopped. */
  unblocked: number;
  /** Null when no connection to it went through the proxy, which does the counting. */
  sent: number | null;
  received: number | null;
  /** The severity of the worst violation on it. */
  worst: Severity | null;
  isNew: boolean;
  firstSeq: number;
  lastSeq: number;
}

interface RunNetwork {
  uses: NetworkUse[];
  /** There was more than could be read or shown. Violations and what is new come first. */
  cut: boolean;
}

/** A long connection's bytes follow in an event of their own. */
const IS_NETWORK = sql`${NOT_A_FILE} and kind in ('dns_query', 'net_connect', 'net_listen', 'other')
  and (kind <> 'other' or raw_detail ->> 'op' = 'transfer')`;

function bytes(field: string): SQL {
  const text = sql`(raw_detail ->> ${field}::text)`;
  return sql`case when ${text} ~ '^[0-9]{1,18}$' then ${text}::float8 end`;
}

export async function getRunNetwork(ctx: Context, run: Run, baseline?: RunKey): Promise<RunNetwork> {
  requireRole(ctx.actor, "reader");
  const columns = (own: boolean): SQL => sql`${STABLE_ADDRESS} as target, seq, allowed, blocked,
    case kind when 'other' then 'net_connect' else kind end as kind,
    case kind when 'other' then 0 else count::float8 end as count, ${SEVERITY_RANK} as rank,
    ${bytes("bytes_sent")} as sent, ${bytes("bytes_received")} as received, ${own}::boolean as own`;
  const first = (of: RunKey): SQL =>
    sql`(select ${columns(of === run)} from ${eventsOf(of)} and ${IS_NETWORK} order by seq limit ${MAX_EVENTS_READ})`;
  const floor = SEVERITIES.indexOf(violationSeverities(run).at(-1) ?? "medium");

  const { rows } = await ctx.db.execute<
    Omit<NetworkUse, "worst"> & { rank: number | null; events: number }
  >(sql`
    with own_events as materialized ${first(run)},
    uses as (
      select * from own_events
      union all select ${columns(true)} from ${violationsOf(run)} as late
        where ${IS_NETWORK} and seq > (select max(seq) from own_events)
      ${baseline ? sql`union all ${first(baseline)}` : sql``}
    )
    select kind, ${clipped(sql`target`, MAX_TARGET_LENGTH)} as target,
      sum(count) filter (where own) as attempts,
      coalesce(sum(count) filter (where own and blocked), 0) as blocked,
      coalesce(sum(count) filter (where own and not allowed and not blocked), 0) as unblocked,
      sum(sent) filter (where own) as sent, sum(received) filter (where own) as received,
      max(rank) filter (where own and rank >= ${floor}) as rank,
      ${baseline !== undefined} and bool_and(own) as "isNew",
      (min(seq) filter (where own))::float8 as "firstSeq", (max(seq) filter (where own))::float8 as "lastSeq",
      (select count(*)::integer from own_events) as events
    from uses group by kind, uses.target having bool_or(own)
    order by rank desc nulls last, "isNew" desc, sent desc nulls last, target, kind limit ${MAX_TARGETS}`);

  return {
    uses: rows.map((row) => ({ ...row, worst: row.rank === null ? null : severityAt(row.rank) })),
    cut: rows.length === MAX_TARGETS || rows[0]?.events === MAX_EVENTS_READ,
  };
}
