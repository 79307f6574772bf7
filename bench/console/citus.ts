import { execFileSync } from "node:child_process";
import { distributeDatabase, setup, startCitus } from "@/tests/support/citus";
import { startTestConsole, type TestConsole } from "@/tests/support/console";
import { query } from "@/tests/support/postgres";
import { median } from "../statistics";
import { millisecondsOf } from "./http";
import { postingTo, senderOfTurns, WARM_UP_ROUNDS } from "./ingest";
import { bulkLoad } from "./load";
import { timeInTurn, type Read } from "./reads";
import type { Case, Result, Settings } from "./site";
import { RARE_TERM, type Shape } from "./workload";

const SHARDS = 32;
const READS: Read[] = [
  ["first page", "events"],
  ["one analysis's page", "events", { analysis_id: "analysis-7" }],
  ["a label's page", "events", { label: "ticket=T-42" }],
  ["filters, no match", "events", { mode: "dry-run", blocked: "true" }],
  ["rare search term", "events", { q: RARE_TERM }],
  ["common search term", "events", { q: "site-packages" }],
  ["facets and histogram", "overview"],
  ["summary", "summary"],
  ["the overview page", "/senate/overview"],
];

function compared(title: string, [one = NaN, three = NaN]: number[], unit: string): Result {
  const figures = `${one.toFixed(0)} ${unit} on one node, ${three.toFixed(0)} ${unit} on two workers`;
  return { title, figures, result: `${(three / one).toFixed(2)} times` };
}

async function compare(apps: TestConsole[], loaded: Shape, settings: Settings): Promise<Result[]> {
  const results: Result[] = [];
  for (const read of READS) results.push(compared(read[0], await timeInTurn(apps, read, settings), "ms"));
  const turns = [];
  for (const app of apps)
    turns.push({
      send: senderOfTurns(String(app.databaseUrl), loaded),
      sender: await postingTo(app),
      rates: [] as number[],
    });
  for (let round = -WARM_UP_ROUNDS; round < (settings.rounds ?? 5); round++) {
    for (const { send, sender, rates } of turns) {
      const rate = await send(sender);
      if (round >= 0) rates.push(rate);
    }
  }
  return [
    ...results,
    compared(
      "ingest",
      turns.map(({ rates }) => median(rates)),
      "events/s",
    ),
  ];
}

/** The small database on one Postgres, beside the same on a coordinator and two workers. */
export const citus: Case = async (site, settings) => {
  await setup();
  const cluster = await startCitus({ flags: ["-c", "shared_buffers=1GB", "-c", "max_wal_size=4GB"] });
  try {
    const url = await cluster.createEmptyDatabase();
    await bulkLoad(url, site.shapes.small);
    const seconds = (await millisecondsOf(() => distributeDatabase(url, SHARDS))) / 1000;
    await query(
      url,
      "vacuum analyze sandbox_audit_event, event_target, event_rollup, event_batch, run, analysis",
    );
    await query(url, "select run_command_on_all_nodes('checkpoint')");
    execFileSync("sync");
    const sharded = await startTestConsole({ env: { DATABASE_URL: url } });
    const results = await site
      .withScratchConsole((plain) => compare([plain, sharded], site.shapes.small, settings))
      .finally(sharded.stop);
    return [
      { title: "distribute", figures: `${SHARDS} shards`, result: `${seconds.toFixed(0)} s` },
      ...results,
    ];
  } finally {
    await cluster.stop();
  }
};
