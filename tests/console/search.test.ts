import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { DATABASES, event, EVENTS, newRun } from "../support/console-data";

const START = Date.UTC(2025, 2, 1, 23, 50);
const at = (offset: number) => new Date(START + offset).toISOString();
const LONG = `/long/${Array.from({ length: 2000 }, (_, i) => i.toString(36)).join("/")}/Needle`;
const ODD = ["/odd/100%_done", "/odd/100x-done", "/odd/back\\slash", "/odd/NEEDLE.txt", "/odd/ключ", LONG];

/** The newest run is a flood that hides the others from a short walk. The rest overlap, and share times. */
const RUNS = [
  { analysis_id: "a", labels: { team: "red", tier: "1" }, size: 1200, from: 0 },
  { analysis_id: "b", labels: { team: "red" }, size: 300, from: 0, host: "b.test", mode: "dry-run" },
  { analysis_id: "b", labels: { team: "blue" }, size: 300, from: 400_000 },
  { analysis_id: "c", labels: { team: "flood" }, size: 1100, from: 3e8 },
].map(({ size, from, ...fields }, place) => ({
  run: newRun(fields),
  events: Array.from({ length: size }, (_, i) => {
    const old = i % 50 === 0 ? ODD[(i / 50) % ODD.length] : i % 9 ? `/old/${place}/${i}` : `/shared/${i % 4}`;
    return event(i + 1, {
      ts: at(from + Math.floor(i / 3) * 7000),
      path_or_addr: place === 3 ? `/flood/${i}` : old,
      kind: i % 7 ? "fs_read" : "fs_write",
      severity: ["low", "medium"][i % 11] ?? "info",
      blocked: i % 13 === 0,
      rule: i % 5 ? undefined : `rule-${i % 3}`,
    });
  }),
}));

const MATCHES = {
  q: (row, q) => row.path_or_addr.toLowerCase().includes(q.toLowerCase()),
  target: (row, target) => row.path_or_addr === target,
  label: (row, label) => row.labels[label.split("=")[0]] === label.split("=")[1],
  since: (row, since) => row.ts >= since,
  until: (row, until) => row.ts < until,
};
const NEWEST_FIRST = RUNS.flatMap(({ run, events }) =>
  events.map((one) => ({ ...run, ...one, run_id: run.id })),
)
  .sort((a, b) => a.ts.localeCompare(b.ts))
  .reverse();
const matching = (filters: Record<string, string>) =>
  NEWEST_FIRST.filter((row) =>
    Object.entries(filters).every(
      ([name, value]) => MATCHES[name]?.(row, value) ?? value.split(",").includes(String(row[name])),
    ),
  );

const FILTERS: Record<string, string>[] = [
  ...["needle", "0%_d", "k\\s", "ключ", "%", "/shared/", "/old/", "/flood/"].map((q) => ({ q })),
  { q: "shared", analysis_id: "b", kind: "fs_write" },
  { q: "/old/", label: "team=blue" },
  { q: "shared", label: "team=red", until: at(500_000) },
  { q: "odd", run_id: RUNS[1]!.run.id },
  { label: "team=red" },
  { label: "tier=1", severity: "low,medium" },
  { target: "/shared/1" },
  { target: LONG, analysis_id: "a" },
  { rule: "rule-1" },
  { rule: "rule-2", mode: "enforce", blocked: "true" },
  { mode: "dry-run" },
  { severity: "low,medium", since: at(70_000), until: at(910_001) },
  { host: "worker.test", kind: "fs_write" },
];

for (const { database, title, skip } of DATABASES) {
  describe.skipIf(skip)(`finding events on ${title}`, () => {
    let app: TestConsole;
    beforeAll(async () => {
      app = await startTestConsole({ database });
      for (const body of RUNS) expect((await app.api(EVENTS, { body })).status).toBe(200);
    });
    afterAll(() => app.stop());
    const get = async (path, query) => (await app.api(`${path}?${new URLSearchParams(query)}`)).body;
    const key = ({ run_id, seq }) => `${run_id}.${seq}`;

    const titled = FILTERS.map((filters) => [JSON.stringify(filters).slice(0, 80), filters] as const);
    test.each(titled)("pages and counts equal a plain filter: %s", async (_title, filters) => {
      const expected = matching(filters);
      expect(expected.length).toBeGreaterThan(2);
      const limit = Math.ceil(expected.length / 3);
      const found: string[] = [];
      let cursor = "";
      do {
        const page = await get(EVENTS, { ...filters, limit, cursor });
        found.push(...page.events.map(key));
        cursor = page.next_cursor;
      } while (cursor);
      expect(found).toEqual(expected.map(key));
      expect((await get("/api/senate/sandbox-audit/overview", filters)).total).toBe(expected.length);
    });

    test("what matches nothing gives nothing", async () => {
      for (const filters of [{ q: "absent" }, { label: "team=none" }, { host: "b.test", mode: "enforce" }]) {
        expect(await get(EVENTS, filters)).toEqual({ events: [], next_cursor: null });
      }
    });

    test("search has its index", () => expect(app.output()).not.toContain("Search has no index"));
  });
}
