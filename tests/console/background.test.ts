import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { applyMigrations } from "@/db/migrate";
import { openPool } from "@/db/pool";
import { quarantineAnalysis } from "@/lib/console/runs/analyses/quarantine";
import { readFeed } from "@/lib/console/events/feed";
import { readMigrations } from "@/db/migrate";
import { ingestBatch } from "@/lib/console/ingest/ingest";
import { previewRetention } from "@/lib/console/operations/retention/preview";
import { removeExpiredRuns } from "@/lib/console/operations/retention/remove-expired";
import { decideReview } from "@/lib/console/reviews/decide";
import { markIncompleteRuns } from "@/lib/console/runs/completeness";
import { getRun } from "@/lib/console/runs/get";
import { listRuns } from "@/lib/console/runs/list";
import { setRetention } from "@/lib/console/operations/retention/settings";
import { INSTALLED } from "@/server/installation";
import { DATABASES, event, newRun, violation } from "../support/console-data";
import { contentsOf, openTestDatabase, wrongRollups } from "../support/database";
import { POSTGRES, skipPostgres, startPostgres } from "../support/postgres";

const FINISHED = { finished_at: "2027-01-05T10:01:00.000Z" };
const spread = (count) =>
  Array.from({ length: count }, (_, n) =>
    event(n + 1, { count: n + 1, ts: new Date(Date.UTC(2027, 0, 5, 23, 50) + n * 45_000).toISOString() }),
  );

for (const { database, title, skip } of DATABASES) {
  describe.skipIf(skip)(`background work on ${title}`, () => {
    let ctx, pool, close;
    beforeAll(async () => void ({ ctx, pool, close } = await openTestDatabase(database)));
    afterAll(() => close());

    const job = (more = {}) => ({
      db: ctx.db,
      signal: new AbortController().signal,
      workingForMs: Infinity,
      ...more,
    });
    const onReplicas = (work) => Promise.all([work(), work(), work()]);
    const send = (run, events = []) => ingestBatch(ctx, { run, events });
    const record = async (fields, events) => {
      const run = newRun(fields);
      await send(run, events);
      return run;
    };
    /** As if everything about the analysis had happened that much earlier. */
    const age = async ({ analysis_id }, by) => {
      // Citus refuses arithmetic on a column that depends on the time zone.
      const earlier = (...columns) =>
        columns
          .map((name) => `${name} = timezone('UTC', timezone('UTC', ${name}) - $2::interval)`)
          .join(", ");
      const runTimes = earlier("created_at", "updated_at", "gap_seen_at", "marked_at");
      await pool.query(`update run set ${runTimes} where analysis_id = $1`, [analysis_id, by]);
      await pool.query(`update review_task set ${earlier("created_at")} where analysis_id = $1`, [
        analysis_id,
        by,
      ]);
    };
    const reasonOf = async (run) => (await getRun(ctx, run.id)).incomplete_reason;
    const runsOf = async ({ analysis_id }, query = {}) =>
      (await listRuns(ctx, { analysis_id, ...query })).runs.map(({ id }) => id).sort();
    const mentions = async (text) =>
      Object.entries(await contentsOf(pool)).flatMap(([table, rows]) =>
        String(rows).includes(text) ? table : [],
      );

    test("a finished run with a gap is incomplete at once, until the rest arrives", async () => {
      const run = await record({ ...FINISHED, last_seq: 4 }, [event(1), event(3, { kind: "refused" })]);
      expect(await getRun(ctx, run.id)).toMatchObject({ incomplete: true, missing_events: 2 });
      expect(await runsOf(run, { status: "incomplete" })).toEqual([run.id]);
      await send(run, [event(2)]);
      expect(await reasonOf(run)).toBe("gap");
      await send(run, [event(4)]);
      expect(await getRun(ctx, run.id)).toMatchObject({ incomplete: false, incomplete_reason: null });
    });

    test("a live run is incomplete only once its gap has stayed open", async () => {
      const run = await record({}, [event(1), violation(3, "medium")]);
      await markIncompleteRuns(job());
      expect(await reasonOf(run)).toBe(null);
      await age(run, "2 minutes");
      await send(run);
      await markIncompleteRuns(job());
      expect(await reasonOf(run)).toBe("gap");
      await send(run, [event(2)]);
      expect(await reasonOf(run)).toBe(null);
      await send(run, [event(5)]);
      await markIncompleteRuns(job());
      expect(await reasonOf(run)).toBe(null);
    });

    test("silence is marked once, reaches pollers, and is cleared by the next heartbeat", async () => {
      const run = await record({}, [event(1)]);
      await record({ ...FINISHED, analysis_id: run.analysis_id }, [event(1)]);
      await age(run, "2 minutes");
      const before = await getRun(ctx, run.id);
      const poll = () => runsOf(run, { updated_since: new Date(Date.now() - 60_000).toISOString() });
      await markIncompleteRuns(job({ workingForMs: 1000 }));
      expect(await poll()).toEqual([]);

      await onReplicas(() => markIncompleteRuns(job()));
      const marked = await getRun(ctx, run.id);
      expect(marked).toMatchObject({ incomplete_reason: "silent", last_heard_at: before.last_heard_at });
      expect(marked.updated_at > before.updated_at).toBe(true);
      expect(await poll()).toEqual([run.id]);
      await markIncompleteRuns(job());
      expect(await getRun(ctx, run.id)).toEqual(marked);

      await send(run);
      expect(await reasonOf(run)).toBe(null);
    });

    test("retention removes all trace of old runs, and nothing of a review's", async () => {
      const policy = (yaml) => ({ policy: { name: "p", hash: "h", yaml }, output_tail: "done" });
      const lone = await record(policy("lone"), [...spread(30), event(31, { kind: "refused" })]);
      const old = await record(policy("old policy"), [
        ...spread(30),
        event(31, { path_or_addr: "/only/here" }),
      ]);
      const inOld = { analysis_id: old.analysis_id };
      const reviewed = await record({ ...inOld, ...policy("kept") }, [...spread(5), violation(6)]);
      const joined = await record(inOld, [violation(1)]);
      await decideReview(ctx, (await getRun(ctx, reviewed.id)).review_id, { verdict: "benign" });
      const beforeHold = await record({}, spread(3));
      const held = await record({ analysis_id: beforeHold.analysis_id }, [violation(1)]);
      const cutShort = await record({}, spread(2));
      const latest = await record({ analysis_id: cutShort.analysis_id, started_at: "2027-02-01T00:00:00Z" });
      const task = await quarantineAnalysis(ctx, cutShort.analysis_id, { reason: "looks odd" });
      await send(cutShort);
      await decideReview(ctx, task.id, { verdict: "false_positive" });
      const stillHeard = await record({}, spread(2));
      for (const run of [lone, old, held, cutShort, stillHeard]) await age(run, "31 days");
      await send(stillHeard);
      const { cursor } = await readFeed(ctx);
      const recent = await record(inOld, spread(10));
      await send(lone, [event(32)]);
      await age(lone, "31 days");

      await removeExpiredRuns(job());
      expect(await runsOf(lone)).toEqual([lone.id]);
      expect(await previewRetention(ctx, 30)).toEqual({ runs: 2, events: 62 });
      await setRetention(ctx, { days: 30 });
      await onReplicas(() => removeExpiredRuns(job(), 7));

      for (const trace of [lone.id, lone.analysis_id, old.id, "old policy", "/only/here"]) {
        expect([trace, await mentions(trace)]).toEqual([trace, []]);
      }
      for (const kept of [[reviewed, joined, recent], [beforeHold, held], [cutShort, latest], [stillHeard]]) {
        expect(await runsOf(kept[0])).toEqual(kept.map(({ id }) => id).sort());
      }
      expect(await mentions(event(1).path_or_addr)).toContain("event_target");
      expect(await getRun(ctx, reviewed.id)).toMatchObject({ policy: { yaml: "kept" }, missing_events: 0 });
      expect((await readFeed(ctx, { run_id: reviewed.id })).events).toHaveLength(6);
      expect(await wrongRollups(pool)).toEqual([]);
      const { events } = await readFeed(ctx, { after: cursor });
      expect(events.map(({ run_id }) => run_id)).toEqual(Array(10).fill(recent.id));
    });

    test("a removal that is interrupted stays true, is finished later, and loses no late batch", async () => {
      const run = await record({}, spread(20));
      await age(run, "31 days");
      await setRetention(ctx, { days: 30 });
      let checks = 0;
      const afterOneStep = {
        get aborted() {
          return checks++ > 0;
        },
      };
      await removeExpiredRuns(job({ signal: afterOneStep }), 8);
      expect(await runsOf(run)).toEqual([]);
      expect((await readFeed(ctx, { run_id: run.id })).events).toHaveLength(12);
      expect(await wrongRollups(pool)).toEqual([]);

      const late = () => send({ ...run, ...FINISHED, last_seq: 21 }, [violation(21)]);
      await expect(late()).rejects.toMatchObject({ code: "unavailable", retryAfterSeconds: 5 });
      await setRetention(ctx, { days: null });
      await removeExpiredRuns(job(), 8);
      expect(await late()).toMatchObject({ accepted: 1, analysis_status: "quarantined" });
      expect(await getRun(ctx, run.id)).toMatchObject({
        incomplete: true,
        event_count: 1,
        missing_events: 20,
      });
      expect(await wrongRollups(pool)).toEqual([]);
    });

    test("retention, ingest and the feed can race", async () => {
      const runs = [];
      for (let n = 0; n < 12; n++) runs.push(await record({ analysis_id: `racing-${n % 4}` }, spread(9)));
      for (const run of runs.slice(0, 4)) await age(run, "31 days");
      await setRetention(ctx, { days: 30 });
      const [fresh] = await Promise.all([
        Promise.all(runs.map(({ analysis_id }) => record({ analysis_id }, spread(9)))),
        onReplicas(() => removeExpiredRuns(job(), 5)),
        onReplicas(() => readFeed(ctx)),
      ]);
      const { rows } = await pool.query(
        "select run_id, count(*)::integer from sandbox_audit_event where analysis_id like 'racing-%' group by 1 order by 1",
      );
      expect(rows).toEqual(
        fresh
          .map(({ id }) => id)
          .sort()
          .map((run_id) => ({ run_id, count: 9 })),
      );
      expect(await wrongRollups(pool)).toEqual([]);
    });
  });
}

test.skipIf(skipPostgres)(
  `replicas that start at once apply each migration once, on ${POSTGRES}`,
  async () => {
    const postgres = await startPostgres();
    const connectionString = await postgres.createDatabase();
    const pools = Array.from({ length: 6 }, () => openPool({ connectionString }));
    onTestFinished(() => Promise.all(pools.map((pool) => pool.end())).then(postgres.stop));
    await Promise.all(pools.map((pool) => applyMigrations(pool, INSTALLED.migrations)));
    const { rows } = await pools[0].query("select hash from drizzle.__drizzle_migrations order by id");
    expect(rows).toEqual(readMigrations(INSTALLED.migrations).map(({ hash }) => ({ hash })));
  },
);
