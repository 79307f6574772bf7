import { sql, type SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { WHOLE_DETAIL } from "@/db/packed-detail";
import type { BriefEvent } from "@/lib/events/brief";
import { clipped, EPOCH_MS } from "./event-sql";

const TEXT_LIMIT = 240;
const ARGUMENT_LIMIT = 120;
const MAX_ARGUMENTS = 12;

/** What a sentence or the process tree takes from `raw_detail`. Any sender may have filled that in. */
const TEXT_FIELDS = [
  "program",
  "op",
  "message",
  "signal",
  "error",
  "capability",
  "runtime",
  "file",
  "excerpt",
];
const NUMBER_FIELDS = ["ppid", "exit_code", "depth", "children", "limit", "cell", "line"];
const FLAG_FIELDS = ["folded", "left_running", "self_reported", "killed"];

function field(name: string, type: string, value: (key: SQL) => SQL): SQL {
  const key = sql.raw(`'${name}'`);
  return sql`${key}, case jsonb_typeof(raw_detail -> ${key}) when ${sql.raw(`'${type}'`)} then ${value(key)} end`;
}

const asItIs = (key: SQL): SQL => sql`raw_detail -> ${key}`;
const firstArguments = (key: SQL): SQL => sql`(
  select json_agg(case when place > ${MAX_ARGUMENTS} then '…' else ${clipped(sql`coalesce(word, '')`, ARGUMENT_LIMIT)} end)
  from jsonb_array_elements_text(raw_detail -> ${key}) with ordinality as words (word, place)
  where place <= ${MAX_ARGUMENTS + 1})`;

const DETAIL = sql`json_strip_nulls(json_build_object(${sql.join(
  [
    ...TEXT_FIELDS.map((name) =>
      field(name, "string", (key) => clipped(sql`(raw_detail ->> ${key})`, TEXT_LIMIT)),
    ),
    ...NUMBER_FIELDS.map((name) => field(name, "number", asItIs)),
    ...FLAG_FIELDS.map((name) => field(name, "boolean", asItIs)),
    field("argv", "array", firstArguments),
  ],
  sql`, `,
)}))`;

/** `source` is a subquery of the event table. Its rows come back in order of `seq`, each of bounded size. */
export async function readBriefEvents(db: Queryable, source: SQL): Promise<BriefEvent[]> {
  const { rows } = await db.execute<Pick<BriefEvent, keyof BriefEvent>>(sql`
    select seq::float8 as seq, ${EPOCH_MS} as at, kind, severity, allowed, blocked, count::float8 as count, pid,
      ${clipped(sql`path_or_addr`, TEXT_LIMIT)} as path_or_addr, ${DETAIL} as raw_detail
    from (select seq, ts, kind, severity, allowed, blocked, count, pid, path_or_addr, ${WHOLE_DETAIL} as raw_detail
      from ${source} as given offset 0) as chosen order by chosen.seq`);
  return rows;
}
