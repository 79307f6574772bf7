import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventGroupsSchema } from "@/lib/console/events/group-events";
import { overviewSchema } from "@/lib/console/events/overview";
import { MAX_EVENTS_COUNTED, SEVERITIES } from "@/lib/events/types";
import { startTestConsole, type TestConsole } from "../support/console";
import { USUAL_DATABASES, event, EVENTS, expectProblem, newRun } from "../support/console-data";

const BASE = "/api/senate/sandbox-audit";
const at = (offset: number) => new Date(Date.UTC(2025, 2, 1) + offset).toISOString();
const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const barTotal = ({ by_severity }) => sum(Object.values(by_severity));
const countsOf = ({ values }) => Object.fromEntries(values.map(({ value, count }) => [value, count]));

for (const { database, title, skip } of USUAL_DATABASES) {
  describe.skipIf(skip)(`overview and groups on ${title}`, () => {
    let app: TestConsole;
    beforeAll(async () => void (app = await startTestConsole({ database })));
    afterAll(() => app.stop());

    const send = async (run, events) =>
      expect((await app.api(EVENTS, { body: { run, events } })).body.accepted).toBe(events.length);
    const get = async (path, query) => (await app.api(`${BASE}/${path}?${new URLSearchParams(query)}`)).body;
    const overview = async (query) => overviewSchema.parse(await get("overview", query));
    const groups = async (query) => eventGroupsSchema.parse(await get("groups", query));

    test("a label's summary is exact, whether all of an analysis's runs have the label or only some", async () => {
      const [whole, mixed] = [newRun().analysis_id, newRun().analysis_id];
      const labels = { team: "summed" };
      const runs = [
        [whole, labels],
        [whole, labels],
        [mixed, labels],
        [mixed, { team: "other" }],
        [mixed, undefined],
      ];
      for (const [index, [analysis_id, own]] of runs.entries()) {
        const events = [
          event(1, { ts: at(10), count: 10 ** index }),
          event(2, { ts: at(90_000_000), count: 2 * 10 ** index }),
        ];
        await send(newRun({ analysis_id, labels: own }), events);
      }
      const label = "team=summed";
      expect(await get("summary", { label })).toMatchObject({ total: 333, runs: { total: 3 } });
      expect((await get("summary", { label, since: at(11) })).total).toBe(222);
      expect((await get("summary", { label, until: at(11), analysis_id: whole })).total).toBe(11);
      expect((await get("summary", { label, analysis_id: mixed })).total).toBe(300);
      expect((await get("summary", { label: "team=nobody" })).total).toBe(0);
    });

    test("every bar equals a recount, at every zoom, from rollups and from events", async () => {
      const run = newRun();
      const offsets = [
        -9e9, -90_000_000, -3_600_001, -60_000, -1, 0, 1, 59_999, 60_000, 3_600_000, 180_000_123,
      ];
      const events = offsets.map((offset, i) =>
        event(i + 1, { ts: at(offset), count: 2 ** i, severity: SEVERITIES[i % 3] }),
      ) as any[];
      await send(run, events);
      const recount = (since: string, until: string, severity?: string) =>
        sum(
          events
            .filter((one) => one.ts >= since && one.ts < until && (!severity || one.severity === severity))
            .map(({ count }) => count),
        );

      const ranges = [
        {},
        { since: at(-3_600_000) },
        { until: at(1) },
        { since: "1970-01-01", until: "9998-12-31" },
        ...[1, 60_000, 1_000_001, 3_600_001, 200_000_007].map((half) => ({
          since: at(-half),
          until: at(half),
        })),
      ] as { since?: string; until?: string }[];
      for (const scope of [{ analysis_id: run.analysis_id }, { run_id: run.id }]) {
        for (const range of ranges) {
          const { histogram, total, exact } = await overview({ ...scope, ...range });
          const expected = recount(range.since ?? "0", range.until ?? "9999");
          expect([exact, total, sum(histogram.map(barTotal))], JSON.stringify(range)).toEqual([
            true,
            expected,
            expected,
          ]);
          expect(histogram.length).toBeLessThanOrEqual(81);
          expect(histogram.slice(1).map((bar) => bar.since)).toEqual(
            histogram.slice(0, -1).map((bar) => bar.until),
          );
          expect(histogram.map((bar) => bar.by_severity.low)).toEqual(
            histogram.map((bar) => recount(bar.since, bar.until, "low")),
          );
        }
      }
      expect(await overview({ since: at(1), until: at(0) })).toMatchObject({ total: 0, histogram: [] });
    });

    test("a facet follows every filter but its own", async () => {
      const first = newRun({ host: "a.test", labels: { team: "facets" } });
      const { analysis_id } = first;
      const second = newRun({ analysis_id, host: "b.test", mode: "dry-run", labels: { team: "facets" } });
      await send(first, [
        event(1),
        event(2, { severity: "medium", blocked: true, count: 2 }),
        event(3, { severity: "medium", kind: "fs_write", count: 4 }),
      ]);
      await send(second, [event(1, { severity: "medium", count: 8 }), event(2, { count: 16 })]);

      for (const scope of [{ analysis_id }, { label: "team=facets" }]) {
        const { total, facets } = await overview({ ...scope, severity: "medium", host: "a.test" });
        expect(total).toBe(6);
        expect(countsOf(facets.severity)).toEqual({ info: 1, medium: 6 });
        expect(countsOf(facets.host)).toEqual({ "a.test": 6, "b.test": 8 });
        expect(countsOf(facets.kind)).toEqual({ fs_read: 2, fs_write: 4 });
        expect(countsOf(facets.blocked)).toEqual({ true: 2, false: 4 });
        expect(countsOf(facets.mode)).toEqual({ enforce: 6 });
      }
    });

    test("groups put the worst first, and a group's key filters to its events", async () => {
      const run = newRun();
      const denied = {
        severity: "medium",
        blocked: true,
        rule: "fs_writes.blocked_prefixes",
        kind: "fs_write",
      };
      await send(run, [
        event(1, { path_or_addr: "/data/1", count: 100 }),
        event(2, { path_or_addr: "/data/10" }),
        event(3, { path_or_addr: "/data/10", ...denied, count: 2, ts: at(0) }),
      ]);
      const scope = { analysis_id: run.analysis_id };
      expect(await groups({ ...scope, by: "target", limit: 1 })).toEqual({
        exact: true,
        group_count: 2,
        groups: [
          {
            key: "/data/10",
            severity: "medium",
            kinds: ["fs_read", "fs_write"],
            count: 3,
            blocked_count: 2,
            runs: 1,
            last_seen: event(2).ts,
          },
        ],
      });
      expect((await groups({ ...scope, by: "rule" })).groups).toMatchObject([
        { key: denied.rule, count: 2 },
        { key: "", count: 101 },
      ]);
      expect((await get("events", { ...scope, target: "/data/1" })).events).toMatchObject([{ seq: 1 }]);
      expect((await get("events", { ...scope, rule: denied.rule })).events).toMatchObject([{ seq: 3 }]);
      expectProblem(await app.api(`${BASE}/groups?by=colour`), 400, /by.*target/);
    });

    test("the page comes with its first rows, and a linked event from beyond them", async () => {
      const run = newRun();
      await send(run, [event(1), event(2)]);
      const page = await app.api(`/senate/sandbox-audit?run_id=${run.id}&limit=1&event=${run.id}.1`);
      expect(page.body).toMatch(/<code[^>]*>\/data\/2</);
      expect(page.body).toContain("/data/1");
    });

    test("a count that leaves events out says so", async () => {
      const run = newRun();
      const all = Array.from({ length: MAX_EVENTS_COUNTED + 1 }, (_, i) =>
        event(i + 1, { ts: at(i), severity: i === 0 ? "medium" : "info" }),
      );
      for (let i = 0; i < all.length; i += 5000) await send(run, all.slice(i, i + 5000));

      const rolledUp = await overview({ analysis_id: run.analysis_id });
      expect(rolledUp).toMatchObject({ exact: true, total: all.length });
      expect(rolledUp.histogram.map(barTotal)).toEqual([all.length]);

      const partial = await overview({ run_id: run.id, since: "2020-01-01" });
      expect(partial).toMatchObject({ exact: false, total: MAX_EVENTS_COUNTED });
      expect(partial.histogram[0]!.since).toBe(at(0));
      expect(await groups({ run_id: run.id, by: "rule" })).toMatchObject({
        exact: false,
        groups: [{ severity: "medium" }],
      });
      expect(await overview({ run_id: run.id, severity: "medium" })).toMatchObject({
        exact: true,
        total: 1,
        facets: { severity: { exact: false }, kind: { exact: true } },
      });
    });
  });
}
