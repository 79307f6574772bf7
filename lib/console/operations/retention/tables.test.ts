import { getTableName, is } from "drizzle-orm";
import { getTableConfig, PgTable } from "drizzle-orm/pg-core";
import { expect, test } from "vitest";
import * as schema from "@/db/schema";
import { ANALYSIS_TABLES, KEPT_TABLES, RUN_TABLES, TABLES_WITH_OWN_STEP } from "./tables";

const has = (table, name) => getTableConfig(table).columns.some((column) => column.name === name);
const names = (tables) => tables.map(getTableName).sort();

test("retention knows what to do with every table of a run or an analysis", () => {
  const concerned = Object.values(schema).filter(
    (table) => is(table, PgTable) && (has(table, "analysis_id") || has(table, "run_id")),
  );
  expect(names([...RUN_TABLES, ...ANALYSIS_TABLES, ...TABLES_WITH_OWN_STEP, ...KEPT_TABLES])).toEqual(
    names(concerned),
  );
  expect(names(RUN_TABLES.filter((table) => !has(table, "analysis_id") || !has(table, "run_id")))).toEqual(
    [],
  );
  expect(names(ANALYSIS_TABLES.filter((table) => has(table, "run_id")))).toEqual([]);
});
