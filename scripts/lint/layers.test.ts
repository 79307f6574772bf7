import { ESLint } from "eslint";
import { expect, test } from "vitest";

const eslint = new ESLint();

async function refusals(filePath: string, code: string) {
  const [result] = await eslint.lintText(code, { filePath });
  return result!.messages.filter(({ ruleId }) => ruleId === "local/layers");
}

test.each([
  ["lib/text/x.ts", 'import { a } from "@/lib/policy/context";'],
  ["lib/policy/x.ts", 'import type { A } from "./engine/evaluator";'],
  ["lib/policy/x.ts", 'import { a } from "node:fs";'],
  ["lib/policy/x.ts", 'import { a } from "fs";'],
  ["lib/policy/x.ts", 'import { a } from "@/lib/text/../../db/schema";'],
  ["collectors/run/x.ts", 'import { a } from "../backends/host/backend";'],
  ["lib/node/net/x.ts", 'export * from "@/lib/console/base/log";'],
  ["lib/new-folder/x.ts", 'import { a } from "zod";'],
  ["db/x.ts", 'export { a } from "../lib/console/base/log";'],
  ["server/x.ts", 'import { a } from "@/collectors/linux/libc";'],
  ["app/x.ts", 'import { sql } from "drizzle-orm";'],
  ["components/x.ts", 'import { a } from "@/lib/console/reviews/get";'],
  ["components/runs/x.ts", 'import { a } from "../reviews/history";'],
  ["components/ui/x.ts", 'import type { A } from "../events/view";'],
  ["collectors/sandbox/gate/x.ts", 'await import("@/collectors/run/result");'],
  ["collectors/linux/x.ts", 'type A = import("../recorder/run-log").RunLog;'],
  ["collectors/run/x.ts", 'import { a } from "@/db/client";'],
  ["collectors/run/x.ts", 'import koffi from "koffi";'],
  ["collectors/cli/x.ts", 'import { a } from "@/server/serve";'],
])("%s may not hold %s", async (file, code) => {
  expect(await refusals(file, code)).toHaveLength(1);
});

test.each([
  ["lib/policy/engine/x.ts", 'import { a } from "../context";'],
  ["components/x.ts", 'import type { A } from "@/lib/console/reviews/get";'],
  ["components/reviews/x.ts", 'import { a } from "../runs/outcome";'],
  ["collectors/cli/commands/x.ts", 'await import("@/server/serve");'],
])("%s may hold %s", async (file, code) => {
  expect(await refusals(file, code)).toEqual([]);
});
