import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@/lib/node/system/errors";
import { query } from "@/tests/support/postgres";
import { median, quantile } from "../statistics";
import { megabytesOf } from "../memory";
import { call, EVENTS, millisecondsOf } from "./http";
import { type Case, progress } from "./site";
import { inBatches, makeRuns } from "./workload";

const COLLECTORS = 200;
const BATCHES = 60;
const EVENTS_PER_BATCH = 25;
const PERIOD_MS = 1000;
const MAX_PAGE_MS = 5000;
const MAX_MEMORY_GROWTH = 1.1;

const spread = (times: number[]): string =>
  `median ${median(times).toFixed(0)} ms, slowest ${quantile(times, 1).toFixed(0)} ms`;

export const fleet: Case = (site, { rounds = BATCHES }) =>
  site.withScratchConsole(async (app) => {
    const url = String(app.databaseUrl);
    const shape = { ...site.shapes.small, eventsPerRun: rounds * EVENTS_PER_BATCH };
    const bodiesByRun = (await makeRuns(url, shape, shape.runs, COLLECTORS)).map((run) =>
      inBatches(run, EVENTS_PER_BATCH).map((batch) => JSON.stringify(batch)),
    );
    const [collector, reader] = [await app.createToken("collector"), await app.createToken("reader")];

    const errors: string[] = [];
    const timed = (path: string, token: string, body?: string): Promise<number> =>
      millisecondsOf(() => call(app.url + path, token, body).catch((error) => errors.push(messageOf(error))));
    const [posts, pages, memory]: [number[], number[], number[]] = [[], [], []];

    let sending = true;
    const sampler = setInterval(() => memory.push(megabytesOf(app.process.pid, "VmRSS")), 250);
    const browsing = (async () => {
      for (; sending; await sleep(PERIOD_MS)) pages.push(await timed("/senate/sandbox-audit", reader));
    })();
    const send = async (bodies: string[]): Promise<void> => {
      for (const body of bodies) {
        const [time] = await Promise.all([timed(EVENTS, collector, body), sleep(PERIOD_MS)]);
        posts.push(time);
      }
    };
    const elapsed = await millisecondsOf(() => Promise.all(bodiesByRun.map(send)));
    sending = false;
    clearInterval(sampler);
    await browsing;

    const [{ count }] = await query(url, "select count(*) from sandbox_audit_event");
    const missing = site.eventsIn("small") + COLLECTORS * shape.eventsPerRun - Number(count);
    if (errors[0]) progress(`  The first error: ${errors[0]}`);
    const third = Math.floor(memory.length / 3);
    const [middle, last] = [median(memory.slice(third, -third)), median(memory.slice(-third))];
    const slowestPage = quantile(pages, 1);
    return [
      {
        title: `${COLLECTORS} collectors`,
        figures: `${posts.length} batches in ${(elapsed / 1000).toFixed(0)} s; ${spread(posts)}`,
        result: `${errors.length} errors, ${missing} events missing`,
        target: { text: "none", met: errors.length === 0 && missing === 0 },
      },
      {
        title: "the HTML page meanwhile",
        figures: `${pages.length} loads; ${spread(pages)}`,
        result: `within ${(slowestPage / 1000).toFixed(1)} s`,
        target: { text: `${MAX_PAGE_MS / 1000} s`, met: slowestPage <= MAX_PAGE_MS },
      },
      {
        title: "the console's memory meanwhile",
        figures: `${middle.toFixed(0)} MB, then ${last.toFixed(0)} MB; peak ${quantile(memory, 1).toFixed(0)} MB`,
        result: `${(last / middle).toFixed(2)} times`,
        target: { text: `at most ${MAX_MEMORY_GROWTH}`, met: last / middle <= MAX_MEMORY_GROWTH },
      },
    ];
  });
