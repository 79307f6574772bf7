import { setTimeout as sleep } from "node:timers/promises";
import { MAX_EVENTS_PER_BATCH } from "@/lib/events/types";
import { megabytesOf } from "../memory";
import { call, EVENTS } from "./http";
import type { Case } from "./site";
import { makeRuns } from "./workload";

const CLIENTS = 8;
const PADDING_BYTES = 12_000;
const RETRY_MS = 1000;

/** The most memory that clients can make a console hold: batches near the size limit, all at once. */
export const bodies: Case = (site) =>
  site.withScratchConsole(async (app) => {
    const token = await app.createToken("collector");
    const shape = { ...site.shapes.small, eventsPerRun: MAX_EVENTS_PER_BATCH };
    const raw_detail = { padding: "p".repeat(PADDING_BYTES) };
    const batches = (await makeRuns(String(app.databaseUrl), shape, shape.runs, CLIENTS)).map(
      ({ run, events }) =>
        Buffer.from(JSON.stringify({ run, events: events.map((event) => ({ ...event, raw_detail })) })),
    );
    const before = megabytesOf(app.process.pid, "VmHWM");

    let refusals = 0;
    const deliver = (body: Buffer): Promise<unknown> =>
      call(app.url + EVENTS, token, body).catch(async (error: Error) => {
        if (!error.message.includes("answered 429")) throw error;
        refusals += 1;
        await sleep(RETRY_MS);
        return deliver(body);
      });
    await Promise.all(batches.map(deliver));
    return [
      {
        title: `${CLIENTS} batches of ${((batches[0]?.length ?? 0) / 2 ** 20).toFixed(0)} MiB at once`,
        figures: `${before.toFixed(0)} MB before; ${refusals} sent again after a 429`,
        result: `peak ${megabytesOf(app.process.pid, "VmHWM").toFixed(0)} MB`,
      },
    ];
  });
