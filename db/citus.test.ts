import { getTableColumns, getTableName, is } from "drizzle-orm";
import { PgTable } from "drizzle-orm/pg-core";
import { expect, test } from "vitest";
import { SHARDED_BY_ANALYSIS } from "./citus";
import * as schema from "./schema";

test("every table with an analysis_id is sharded, but for two that the coordinator keeps", () => {
  const tables = Object.values(schema).filter((value) => is(value, PgTable));
  const named = tables.filter((table) => "analysisId" in getTableColumns(table)).map(getTableName);
  expect(named.sort()).toEqual([...SHARDED_BY_ANALYSIS, "action_log", "policy_exception"].sort());
});
