import { spawnSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { networkRows } from "@/components/runs/network-rows";
import { databaseOn } from "@/db/client";
import { openPool } from "@/db/pool";
import type { Context } from "@/lib/console/base/context";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { getRunFiles } from "@/lib/console/runs/files";
import { getRunNetwork } from "@/lib/console/runs/network";
import { getRunOverview } from "@/lib/console/runs/overview";
import { getRunProcesses } from "@/lib/console/runs/processes";
import { getRunTimeline } from "@/lib/console/runs/timeline";
import { startTestConsole, type TestConsole } from "../support/console";
import { event, EVENTS, expectProblem, newRun } from "../support/console-data";
import { POSTGRES, skipPostgres } from "../support/postgres";

type Fields = Record<string, unknown>;
const DENIED = { severity: "medium", allowed: false, blocked: true };
const read = (path: string, more?: Fields) => ({ path_or_addr: path, ...more });
const as = (kind: string) => (target: string, more?: Fields) => read(target, { kind, ...more });
const [write, connect, listen, exec] = [
  as("fs_write"),
  as("net_connect"),
  as("net_listen"),
  as("process_exec"),
];

// The pages are tested on the embedded database, which only the console can open.
describe.skipIf(skipPostgres)(`a run's views on ${POSTGRES}`, () => {
  let served: TestConsole;
  let pool: ReturnType<typeof openPool>;
  let ctx: Context;
  let minute = 0;
  beforeAll(async () => {
    served = await startTestConsole({ database: "postgres" });
    pool = openPool({ connectionString: served.databaseUrl });
    ctx = { db: databaseOn(pool), actor: { kind: "token", id: "test", name: "test", role: "reader" } };
  });
  afterAll(async () => {
    await pool?.end();
    await served?.stop();
  });

  async function record(analysis_id: string, steps: Fields[], fields: Fields = {}) {
    const at = new Date(Date.UTC(2027, 0, 5, 10, minute++)).toISOString();
    const run = newRun({
      analysis_id,
      started_at: at,
      finished_at: at,
      exit_code: 0,
      last_seq: steps.length,
      ...fields,
    });
    const events = steps.map((step, index) => event(index + 1, { ts: at, ...step }));
    for (let sent = 0; sent === 0 || sent < events.length; sent += 5000) {
      const reply = await served.api(EVENTS, { body: { run, events: events.slice(sent, sent + 5000) } });
      expect(reply.body.rejected).toEqual([]);
    }
    return getRunOverview(ctx, run.id);
  }

  test("a policy is suggested from all of a run's events, or from an analysis's runs", async () => {
    const many = Array.from({ length: 2100 }, (_, n) => read(`/data/in/f${n}a`));
    const { run } = await record("learnt", [...many, read("/home/u/last")], {
      home: "/home/u",
      scratch: "/job",
    });
    await record("learnt", [read("/srv/other")]);
    const suggest = (token: string, ...args: string[]) =>
      spawnSync(process.execPath, ["dist/cli.js", "policy", "suggest", ...args], {
        env: { SANDBOX_AUDIT_URL: served.url, SANDBOX_AUDIT_TOKEN: token },
        encoding: "utf8",
      });
    const readable = ({ stdout }: { stdout: string }) => parsePolicy(stdout).fs_reads?.allowed_prefixes;
    const reader = await served.createToken("reader");
    expect(readable(suggest(reader, "--run", run.id))).toEqual(["/data/in", "~/last"]);
    expect(readable(suggest(reader, "--analysis-id", "learnt"))).toEqual([
      "/data/in",
      "/srv/other",
      "~/last",
    ]);
    expect(suggest(await served.createToken("collector"), "--run", run.id)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("a reader's token"),
    });
    expectProblem(await served.api("/api/senate/analyses/unknown/suggestion"), 404, /No run/);
  });

  test("only a whole, unharmed, successful run is clean, and the last such is the baseline", async () => {
    await record("baseline", []);
    const clean = await record("baseline", [read("/etc/shadow", { ...DENIED, severity: "low" })]);
    expect(clean.run.health.clean).toBe(true);
    for (const [steps, fields, health] of [
      [[write("/a", DENIED)], {}, { worst: "medium" }],
      [[write("/a", { ...DENIED, severity: "high" })], { mode: "dry-run" }, { worst: "high" }],
      [[read("no_gate", { kind: "degradation", severity: "medium" })], {}, { degraded: true, worst: null }],
      [[], { isolation: "sampled" }, { sampled: true }],
      [[read("/a")], { last_seq: 2 }, { incomplete: true }],
      [[read("/a", { seq: 2 })], { last_seq: null }, { incomplete: true }],
      [[], { exit_code: 1 }, {}],
      [[], { outcome: "timed_out" }, {}],
      [[], { finished_at: null }, { silent: false }],
    ] as const) {
      const { run, baseline } = await record("baseline", [...steps], fields);
      expect(run.health).toMatchObject({ ...health, clean: false });
      expect(baseline?.id).toBe(clean.run.id);
    }
    const later = await record("baseline", []);
    expect((await getRunOverview(ctx, clean.run.id)).baseline?.id).not.toBe(later.run.id);

    const { run } = await record("baseline", [], { finished_at: null });
    await pool.query("update run set updated_at = now() - interval '2 minutes' where id = $1", [run.id]);
    expect((await getRunOverview(ctx, run.id)).run.health.silent).toBe(true);
  });

  test("pids, the private folder and ephemeral ports are not new", async () => {
    const usual = (n: number) => [
      read(`/proc/${n}/task/${n}/stat`),
      write(`/tmp/audit-abc${n}/tmp/tmp.${n}`, { rule: "private_folder" }),
      exec(`/tmp/audit-abc${n}/tmp/a.out`, { pid: n }),
      listen(`127.0.0.1:40${n}`),
      connect(`127.0.0.1:40${n}`, { rule: "own_listener" }),
      listen(`unix:/tmp/audit-abc${n}/tmp/${n}/socket`),
      read("/data/config"),
      connect("a.test:40000"),
    ];
    await record("novelty", usual(111));
    const extra = [
      write("/data/config"),
      read("/data/other", { raw_detail: { exists: false } }),
      listen("127.0.0.1:8080"),
      connect("a.test:40001"),
    ];
    const { run, baseline } = await record("novelty", [
      ...usual(222),
      ...extra,
      exec("/bin/nc", { pid: 222 }),
    ]);

    expect((await getRunFiles(ctx, run, baseline, { only: "new" })).files).toMatchObject([
      { path: "/data/config", novelty: "write", reads: 1, writes: 1, absent: false },
      { path: "/data/other", novelty: "path", absent: true },
    ]);
    const { uses } = await getRunNetwork(ctx, run, baseline);
    expect(uses.filter(({ isNew }) => isNew).map(({ target }) => target)).toEqual([
      "127.0.0.1:8080",
      "a.test:40001",
    ]);
    expect((await getRunProcesses(ctx, run, baseline)).newExecs).toEqual(new Set([13]));
    expect((await getRunFiles(ctx, run)).totals.new).toBe(0);
  });

  test("a host's bytes include those of long connections, which are not counted twice", async () => {
    const { run } = await record("bytes", [
      read("a.test", { kind: "dns_query", count: 2 }),
      connect("a.test:443", { raw_detail: { bytes_sent: 10, bytes_received: 200 } }),
      connect("a.test:443"),
      read("a.test:443", { kind: "other", raw_detail: { op: "transfer", bytes_sent: 5, bytes_received: 1 } }),
      connect("a.test:80", { raw_detail: { bytes_sent: 1, bytes_received: "many" } }),
      connect("[::1]:22", { ...DENIED, count: 3 }),
    ]);
    const hosts = networkRows((await getRunNetwork(ctx, run)).uses).filter(({ depth }) => depth === 0);
    expect(hosts).toMatchObject([
      { host: "[::1]", attempts: 3, blocked: 3, sent: null },
      { host: "a.test", attempts: 5, blocked: 0, sent: 16, received: 201 },
    ]);
  });

  test("of too many paths the worst are kept, and a search finds the rest", async () => {
    const reads = Array.from({ length: 10_500 }, (_, index) => read(`/data/${index}`));
    const { run } = await record("many", [...reads, write("/z/written"), read("/z/denied", DENIED)]);
    const { files, totals } = await getRunFiles(ctx, run);
    expect(totals).toEqual({ all: 10_502, violations: 1, written: 1, new: 0 });
    expect(files).toHaveLength(10_000);
    expect(files.slice(0, 2)).toMatchObject([{ path: "/z/denied", worst: "medium" }, { path: "/z/written" }]);
    expect((await getRunFiles(ctx, run, undefined, { q: "DATA/9999" })).files).toMatchObject([
      { path: "/data/9999" },
    ]);
  });

  test("long text and details of any shape make a small answer", async () => {
    const long = "x".repeat(30_000);
    const raw_detail = { program: 7, ppid: "1", argv: [long, null, { a: 1 }, ...Array(500).fill("y")] };
    const paths = Array.from({ length: 400 }, (_, index) => read(`/${index}/${long}`));
    const { run } = await record("odd", [
      exec(long, { pid: 1, raw_detail }),
      exec("b", { pid: 2, raw_detail: { argv: 7 } }),
      ...paths,
    ]);
    const { roots } = await getRunProcesses(ctx, run);
    expect(roots.map(({ pid }) => pid)).toEqual([1, 2]);
    expect(JSON.stringify([roots, (await getRunTimeline(ctx, run)).steps]).length).toBeLessThan(3000);
    expect(JSON.stringify(await getRunFiles(ctx, run)).length).toBeLessThan(1_600_000);
  });

  test("a run's events page in order, by process or by target", async () => {
    const { run } = await record(
      "excerpt",
      Array.from({ length: 120 }, (_, n) => read(`/proc/${n}/${n % 3 ? "stat" : "maps"}`, { pid: n % 2 })),
    );
    const get = (query: string) => served.api(`/api/senate/runs/${run.id}/events?${query}`);
    const seqs = async (query: string) => (await get(query)).body.events.map(({ seq }: any) => seq);
    expect((await get("pid=1")).body.next_from).toBe(102);
    expect((await get("pid=1&from=102")).body).toMatchObject({ events: { length: 10 }, next_from: null });
    expect(await seqs("target_of=1&from=2&to=10")).toEqual([4, 7, 10]);
    expectProblem(await get("from=0"), 400, /from/);
  });
});
