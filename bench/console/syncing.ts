/** What syncing costs the embedded database: the same ingest with `fsync`, and with one that does nothing. */
import { resolve } from "node:path";
import { startTestConsole } from "@/tests/support/console";
import { median, summarise } from "../statistics";
import { call, EVENTS, millisecondsOf } from "./http";
import type { Case } from "./site";
import { inBatches, makeRuns } from "./workload";

const LOADS = [
  { clients: 4, batchSize: 1000, eventsPerRun: 2000 },
  { clients: 16, batchSize: 25, eventsPerRun: 150 },
];

export const syncing: Case = (site, { rounds = 5 }) =>
  site.withEmptyDatabase(async (url) => {
    const withoutSync = {
      NODE_OPTIONS: `--require ${JSON.stringify(resolve("tests/support/no-fsync.cjs"))}`,
    };
    const apps = [await startTestConsole(), await startTestConsole({ env: withoutSync })];
    try {
      const tokens = await Promise.all(apps.map((app) => app.createToken("collector")));
      const results = [];
      let nextRun = 0;
      for (const { clients, batchSize, eventsPerRun } of LOADS) {
        const rates: [number[], number[]] = [[], []];
        for (let round = -1; round < rounds; round++) {
          const runs = await makeRuns(url, { runs: 2000, eventsPerRun }, (nextRun += clients), clients);
          for (const side of round % 2 ? [0, 1] : [1, 0]) {
            const post = async (run: (typeof runs)[number]): Promise<void> => {
              for (const batch of inBatches(run, batchSize))
                await call(
                  apps[side]?.url + EVENTS,
                  String(tokens[side]),
                  Buffer.from(JSON.stringify(batch)),
                );
            };
            const milliseconds = await millisecondsOf(() => Promise.all(runs.map(post)));
            if (round >= 0) rates[side]?.push((1000 * clients * eventsPerRun) / milliseconds);
          }
        }
        results.push({
          title: `embedded ingest, ${clients} clients with batches of ${batchSize}`,
          figures: `${summarise(rates[0], "events/s", 0)}; unsynced ${summarise(rates[1], "events/s", 0)}`,
          result: `${(median(rates[0]) / median(rates[1])).toFixed(2)} of unsynced`,
        });
      }
      return results;
    } finally {
      for (const app of apps) await app.stop();
    }
  });
