import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { DATABASES, event, EVENTS, newRun, violation } from "../support/console-data";
import { query } from "../support/postgres";

for (const { database, title, skip } of DATABASES) {
  describe.skipIf(skip)(`the feed on ${title}`, () => {
    let app: TestConsole;
    beforeAll(async () => void (app = await startTestConsole({ database })));
    afterAll(() => app.stop());

    const send = (run, events) => app.api(EVENTS, { body: { run, events } });

    async function newPoller(limit: number) {
      let { cursor } = (await app.api(`${EVENTS}/feed?after=now`)).body;
      const seen: any[] = [];
      async function drain() {
        const { body } = await app.api(`${EVENTS}/feed?limit=${limit}&after=${cursor}`);
        seen.push(...body.events);
        cursor = body.cursor;
        if (body.events.length > 0) await drain();
      }
      return { seen, drain };
    }

    test("racing pollers each get every event of racing writers once", async () => {
      const pollers = [await newPoller(7), await newPoller(1000)];
      const sent: string[] = [];
      let writing = true;
      const writers = Array.from({ length: 6 }, async () => {
        const run = newRun();
        for (let batch = 10; batch > 0; batch--) {
          // Late, interleaved, and overlapping the batch before.
          await send(
            run,
            [batch, batch + 10, batch + 20, Math.min(batch + 1, 10)].map((seq) => event(seq)),
          );
          sent.push(...[batch, batch + 10, batch + 20].map((seq) => `${run.id} ${seq}`));
        }
      });
      const polling = pollers.map(async ({ drain }) => {
        while (writing) await drain();
        await drain();
      });
      await Promise.all(writers);
      writing = false;
      await Promise.all(polling);
      for (const { seen } of pollers)
        expect(seen.map((row) => `${row.run_id} ${row.seq}`).sort()).toEqual(sent.sort());
    });

    // The embedded database runs one transaction at a time, so it cannot commit out of order.
    if (database !== "postgres") return;

    test("an event that commits after a higher id was read still arrives, and holds up no other", async () => {
      const { seen, drain } = await newPoller(100);
      const [slow, fast] = [newRun(), newRun()];
      const blocker = new pg.Client(app.databaseUrl);
      await blocker.connect();
      // The slow ingest inserts its event, then waits here to open its task.
      await blocker.query("begin; lock table review_task in share mode");
      const slowReply = send(slow, [violation(1)]);
      while ((await query(app.databaseUrl!, "select from pg_locks where not granted")).length === 0)
        await sleep(20);

      await send(fast, [event(1)]);
      await drain();
      expect(seen.map((row) => row.run_id)).toEqual([fast.id]);
      await blocker.end();
      await slowReply;
      await drain();
      expect(seen.map((row) => row.run_id)).toEqual([fast.id, slow.id]);
      expect(seen[1].id).toBeLessThan(seen[0].id);
    });
  });
}
