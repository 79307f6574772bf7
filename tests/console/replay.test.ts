import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { databaseOn } from "@/db/client";
import { openPool } from "@/db/pool";
import { exceptions } from "@/db/schema";
import { SYSTEM_ACTOR } from "@/lib/console/base/roles";
import type { Context } from "@/lib/console/base/context";
import { replayException } from "@/lib/console/policies/replay/replay-exception";
import { replayPolicy } from "@/lib/console/policies/replay/replay-policy";
import { replayReportSchema } from "@/lib/console/policies/replay/report";
import { rolloutSchema } from "@/lib/console/reviews/rollout/report";
import { startTestConsole, type TestConsole } from "../support/console";
import { USUAL_DATABASES, event, EVENTS, expectProblem, newRun } from "../support/console-data";
import { effectsOf } from "../support/replay";

type Fields = Record<string, unknown>;
const PLAIN = "version: 1\nfs_reads: {allowed_prefixes: [/data]}\n";
const BLOCKS_DATA = `version: 1\nfs_reads: {blocked_prefixes: [/data]}\nseverity_rules: {high: {paths: [/data]}}\n`;
const keyOf = (home: string) => ({
  path_or_addr: `${home}/.ssh/id`,
  severity: "critical",
  allowed: false,
  rule: "fs_reads.blocked_prefixes",
});
const DENIED_HOST = { kind: "net_connect", path_or_addr: "a.test:443", severity: "medium", allowed: false };

for (const { database, title, skip } of USUAL_DATABASES) {
  describe.skipIf(skip)(`replay on ${title}`, () => {
    let served: TestConsole;
    let second = 0;
    beforeAll(async () => void (served = await startTestConsole({ database })));
    afterAll(() => served?.stop());

    async function record(name: string, steps: Fields[], { policy, ...fields }: Fields = {}) {
      const at = new Date(Date.UTC(2027, 0, 5, 10, 0, second++)).toISOString();
      const times = { started_at: at, finished_at: at };
      const run = newRun({
        ...times,
        home: "/home/u",
        scratch: "/work",
        policy: { name, hash: "h", yaml: PLAIN, ...(policy as Fields) },
        ...fields,
      });
      const events = steps.map((step, index) => event(index + 1, { ts: at, ...step }));
      expect((await served.api(EVENTS, { body: { run, events } })).body.accepted).toBe(steps.length);
      return run;
    }
    const replay = (name: string, yaml: unknown) =>
      served.api(`/api/senate/policies/${name}/replay`, { body: { yaml } });
    const reportOf = async (name: string, yaml: string) =>
      replayReportSchema.parse((await replay(name, yaml)).body);

    test("a draft is judged over the runs of its name, each with its own HOME", async () => {
      const large = await record("etl", Array(4500).fill({ count: 2 }));
      const dry = await record(
        "etl",
        [{ raw_detail: { op: "list", output: "x".repeat(30_000) } }, { raw_detail: [1] }],
        { mode: "dry-run" },
      );
      const stopped = await record("etl", [keyOf("/home/v")], { home: "/home/v" });
      await record("etl", [], { finished_at: null });
      await record("etl", [{}], { policy: { source: "file" } });
      await record("other", [{}]);

      expect(effectsOf(await reportOf("etl", PLAIN))).toEqual({ cut_short: 1, unfinished: 1 });
      const tighter = await reportOf("etl", BLOCKS_DATA);
      expect(tighter).toMatchObject({ newly_denied: 9002, newly_allowed: 0, runs: 4, events: 9003 });
      expect(tighter.would_quarantine).toMatchObject({
        enforced: 1,
        dry_runs: 1,
        examples: [
          { run_id: dry.id, cause: { target: "/data/2", severity: "high" } },
          { run_id: large.id, cause: { target: "/data/1", severity: "high" } },
        ],
      });
      const looser = await reportOf("etl", `version: 1\nextends: none\nfs_reads: {allowed_prefixes: [/]}`);
      expect(looser).toMatchObject({
        newly_denied: 0,
        newly_allowed: 1,
        would_spare: { examples: [{ run_id: stopped.id, cause: { target: "~/.ssh/id" } }] },
      });
    });

    test("junk in a run is accepted, and breaks no replay, rerun warning or suggestion", async () => {
      const exceptions = [{ id: "a", kind: "address", target: "junk", expires_at: null }];
      const odd = ["", ".", "~", "constructor", "/", "::", '"', "/a".repeat(5000)];
      const facts = {
        cores: 2 ** 50,
        ...{ hidden: odd, sealed: odd, localAddresses: odd, privateFolder: '"/audit-abcdef' },
        stdio: odd.map((path) => ({ path, writable: true })),
        aliases: Object.fromEntries(odd.map((path) => [path, odd])),
      };
      const details = [7, "text", [1], ["x".repeat(30_000)], { address: "1::2::3", program: {}, ppid: -1 }];
      const steps = [keyOf("/home/u"), ...details.map((raw_detail) => ({ ...DENIED_HOST, raw_detail }))];
      const runs = [
        await record("junk", steps, { exceptions }),
        await record("junk", steps, { facts, home: "~", scratch: "/" }),
        await record("junk", steps, { policy: { yaml: "[".repeat(50_000) } }),
      ];
      expect(await reportOf("junk", PLAIN)).toMatchObject({
        runs: 2,
        unjudged: expect.arrayContaining([expect.objectContaining({ reason: "run_unreadable", runs: 1 })]),
      });
      for (const { id } of runs) {
        const { review_id } = (await served.api(`/api/senate/runs/${id}`)).body;
        expect((await served.api(`/api/senate/reviews/${review_id}`)).body.rerun).toBeTruthy();
        expect((await served.api(`/api/senate/runs/${id}/suggestion`)).status).toBe(200);
      }
    });

    test("a bad draft is refused with its line, and an unknown name has no runs", async () => {
      expectProblem(await replay("etl", `version: 1\nfs_raeds: {}`), 422, /line 2.*fs_reads/s);
      expectProblem(await replay("etl", 7), 422, /yaml/);
      expect(await reportOf("no%00such", PLAIN)).toMatchObject({ runs: 0, newly_denied: 0 });
    });

    test("dry runs are grouped by cause and by host", async () => {
      const dry = (host: string, steps: Fields[], more: Fields = {}) =>
        record("trial", steps, { mode: "dry-run", host, ...more });
      const first = await dry("a.test", [keyOf("/home/u"), keyOf("/home/u")], { labels: { team: "x=y" } });
      await dry("a.test", [keyOf("/home/u")], { analysis_id: first.analysis_id });
      const last = await dry("b.test", [keyOf("/home/v"), DENIED_HOST], {
        home: "/home/v",
        quarantine_at: "medium",
      });
      await dry("c.test", [DENIED_HOST]);
      await dry("c.test", [{}], { finished_at: null });
      await dry("d.test", [{}]);
      await record("trial", [keyOf("/home/u")]);
      const rollout = async (query: string) =>
        rolloutSchema.parse((await served.api(`/api/senate/rollout?policy=trial${query}`)).body);

      const all = await rollout("");
      expect(all).toMatchObject({
        dry_runs: 6,
        would_quarantine: 3,
        clean: 2,
        clean_with_denials: 1,
        unfinished: 1,
      });
      expect(all.causes).toMatchObject([
        {
          target: "~/.ssh/id",
          runs: 3,
          analyses: 2,
          hosts: 2,
          first_seen: first.started_at,
          last_seen: last.started_at,
        },
        { target: "a.test:443", runs: 1, examples: [{ run_id: last.id }] },
      ]);
      expect(all.hosts.map(({ host, clean }) => `${host} ${clean}`)).toEqual([
        "a.test 0",
        "b.test 0",
        "c.test 1",
        "d.test 1",
      ]);
      const filters = [
        "&host=c.test",
        "&label=team%3Dx%3Dy",
        `&since=${last.started_at}`,
        `&until=${last.started_at}`,
      ];
      expect(await Promise.all(filters.map(async (query) => (await rollout(query)).dry_runs))).toEqual([
        2, 1, 4, 2,
      ]);
      expectProblem(await served.api("/api/senate/rollout?label=team"), 400, /KEY=VALUE/);
    });

    // Only the console can open the embedded database.
    if (database !== "postgres") return;

    describe("with the database at hand", () => {
      let pool: ReturnType<typeof openPool>;
      let ctx: Context;
      beforeAll(() => {
        pool = openPool({ connectionString: served.databaseUrl });
        ctx = { db: databaseOn(pool), actor: SYSTEM_ACTOR };
      });
      afterAll(() => pool?.end());

      test("an exception is shown alone, and once approved it counts in a draft's replay", async () => {
        const own = await record("keys", [keyOf("/home/u"), DENIED_HOST]);
        await record("keys", [keyOf("/home/u"), { allowed: false }]);
        await record("keys", [keyOf("/home/u")], { policy: { yaml: "[" } });
        const proposal = {
          policyName: "keys",
          analysisId: own.analysis_id,
          reviewId: randomUUID(),
          proposedById: "",
          proposedByName: "",
        };
        const [row] = await ctx.db
          .insert(exceptions)
          .values({ ...proposal, scope: "analysis", kind: "read", target: "~/.ssh/id", status: "approved" })
          .returning();
        expect(effectsOf(await replayException(ctx, row))).toEqual({ allowed: 1, spared: 1, cut_short: 1 });
        expect(effectsOf(await replayException(ctx, { ...row, scope: "policy" }))).toEqual({
          allowed: 2,
          spared: 2,
          cut_short: 2,
          policy_unreadable: 1,
        });
        expect((await reportOf("keys", PLAIN)).would_spare.examples).toMatchObject([{ run_id: own.id }]);
      });

      test("runs that started together are each read once, in few queries, until the request is cancelled", async () => {
        await pool.query(`insert into analysis (id) values ('many');
        insert into run (analysis_id, id, sender_id, command, host, mode, policy_name, started_at, finished_at, event_count)
          select 'many', gen_random_uuid(), '', '[]', 'h', 'dry-run', 'many', 'epoch', 'epoch', 1 from generate_series(1, 600);
        insert into sandbox_audit_event (analysis_id, run_id, seq, ts, host, mode, kind, severity, path_or_addr, allowed, blocked)
          select 'many', id, 1, 'epoch', 'h', mode, 'fs_read', 'info', '/data/x', true, false from run where analysis_id = 'many'`);
        let queries = 0;
        pool.on("acquire", () => queries++);
        expect(await replayPolicy(ctx, "many", { yaml: BLOCKS_DATA })).toMatchObject({
          runs: 600,
          newly_denied: 600,
        });
        expect(queries).toBeLessThan(12);
        expect((await served.api("/api/senate/rollout?policy=many")).body.clean).toBe(600);

        const cancel = new AbortController();
        queries = 0;
        pool.on("acquire", () => queries === 4 && cancel.abort());
        await expect(replayPolicy(ctx, "many", { yaml: PLAIN }, { signal: cancel.signal })).rejects.toThrow(
          /cancelled/,
        );
        expect(queries).toBeLessThan(7);
      });
    });
  });
}
