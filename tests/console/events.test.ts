import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { eventPageSchema } from "@/lib/console/events/list-events";
import { runDetailSchema } from "@/lib/console/runs/get";
import { startTestConsole, type TestConsole } from "../support/console";
import { DATABASES, event, EVENTS, expectProblem, newRun, violation } from "../support/console-data";

for (const { database, title, skip } of DATABASES) {
  describe.skipIf(skip)(`events on ${title}`, () => {
    let app: TestConsole;
    beforeAll(async () => void (app = await startTestConsole({ database })));
    afterAll(() => app.stop());

    const send = async (run, events) => (await app.api(EVENTS, { body: { run, events } })).body;
    const get = async (path, query = {}) => (await app.api(`${path}?${new URLSearchParams(query)}`)).body;
    const summary = (query) => get("/api/senate/sandbox-audit/summary", query);

    test("racing copies of a full batch are stored and counted once", async () => {
      const run = newRun();
      const events = Array.from({ length: 5000 }, (_, index) => event(index + 1, { count: 2 }));
      const replies = await Promise.all([1, 2, 3].map(() => send(run, events)));
      expect(replies.map((reply) => reply.accepted).sort()).toEqual([0, 0, 5000]);
      expect(replies.map((reply) => reply.duplicates).sort()).toEqual([0, 5000, 5000]);
      expect((await summary({ analysis_id: run.analysis_id })).total).toBe(10_000);
    });

    test("a bad event neither sinks its batch nor leaves a gap", async () => {
      const run = newRun({ last_seq: 6 });
      const wild = event(3, { ts: "0000-01-01T00:00:00Z" });
      const reply = await send(run, [
        event(1),
        event(2, { kind: "x" }),
        wild,
        null,
        event(4, { pid: 2 ** 40 }),
        event(5),
      ]);
      expect(reply.accepted).toBe(2);
      expect(reply.rejected.map(({ index }) => index)).toEqual([1, 2, 3, 4]);
      expect(reply.rejected[1].message).toMatch(/^ts: .*1970/);
      expect(await get(`/api/senate/runs/${run.id}`)).toMatchObject({
        rejected_events: 3,
        missing_events: 1,
      });
      await send(run, [event(2), event(6)]);
      expect(await get(`/api/senate/runs/${run.id}`)).toMatchObject({
        rejected_events: 2,
        missing_events: 0,
      });
    });

    test("hostile text is stored as text", async () => {
      const run = newRun({ command: ["a\0"], labels: { "k\0": "\ud800" } });
      const deep = JSON.parse("[".repeat(1000) + "]".repeat(1000));
      const paths = ["a\0\ud800😀", `"},{\\'`, "NULL"];
      const details = [{ "\0": "\udc00" }, { deep }, { program: "cat", argv: ["x".repeat(300_000)] }];
      await send(
        run,
        paths.map((path_or_addr, i) => event(i + 1, { path_or_addr, raw_detail: details[i] })),
      );
      const stored = eventPageSchema.parse(await get(EVENTS, { run_id: run.id })).events.reverse();
      expect(stored.map((row) => row.path_or_addr)).toEqual(["a␀\ufffd😀", paths[1], "NULL"]);
      expect(stored[0].raw_detail).toEqual({ "␀": "\ufffd" });
      expect(stored[2].raw_detail).toEqual({ program: "cat", truncated: true });
    });

    test("a run keeps what earlier batches sent, and belongs to its token and analysis", async () => {
      const run = newRun();
      const policy = { name: "default", hash: "abc", yaml: "version: 1\n" };
      await send({ ...run, policy, labels: { owner: "ops" } }, []);
      await send({ ...run, finished_at: "2027-01-05T10:01:00Z", exit_code: 0, outcome: "completed" }, []);
      const stored = runDetailSchema.parse(await get(`/api/senate/runs/${run.id}`));
      expect(stored).toMatchObject({ policy, labels: { owner: "ops" }, status: "finished", exit_code: 0 });
      expect((await get("/api/senate/runs", { status: "completed" })).runs.map(({ id }) => id)).toEqual([
        run.id,
      ]);

      const token = await app.createToken("collector");
      expectProblem(await app.api(EVENTS, { token, body: { run, events: [] } }), 403, /another token/);
      const moved = { run: { ...run, analysis_id: "elsewhere" }, events: [] };
      expectProblem(await app.api(EVENTS, { body: moved }), 409, /another analysis/);
    });

    test("each filter narrows the list and the feed", async () => {
      const { analysis_id, ...first } = newRun({ labels: { link: "a=b,c" } });
      const second = newRun({ analysis_id, host: "other.test", mode: "dry-run" });
      await send({ ...first, analysis_id }, [
        event(1, { path_or_addr: "/100%_Done" }),
        violation(2, "medium"),
      ]);
      await send(second, [event(3, { kind: "fs_write", severity: "low", ts: "2027-01-06T01:00:00+01:00" })]);
      for (const [filter, expected] of [
        [{ severity: "low,medium" }, [2, 3]],
        [{ kind: "fs_write" }, [3]],
        [{ blocked: "false" }, [1, 3]],
        [{ host: "other.test" }, [3]],
        [{ mode: "enforce" }, [1, 2]],
        [{ label: "link=a=b,c" }, [1, 2]],
        [{ q: "%_done" }, [1]],
        [{ q: "\0" }, []],
        [{ since: "2027-01-06" }, [3]],
        [{ until: "2027-01-06" }, [1, 2]],
      ] as const) {
        for (const path of [EVENTS, `${EVENTS}/feed`]) {
          const { events } = await get(path, { analysis_id, ...filter });
          expect(events?.map(({ seq }) => seq).sort(), JSON.stringify(filter)).toEqual(expected);
        }
      }
    });

    test("pages of events with one timestamp neither repeat nor skip", async () => {
      const run = newRun();
      await send(
        run,
        [1, 2, 3, 4, 5].map((seq) => event(seq)),
      );
      const seen: number[] = [];
      for (let cursor = ""; cursor !== null;) {
        const page = await get(EVENTS, { run_id: run.id, limit: 2, cursor });
        seen.push(...page.events.map(({ seq }) => seq));
        cursor = page.next_cursor;
      }
      expect(seen).toEqual([5, 4, 3, 2, 1]);
    });

    test("a summary equals a recount over exactly [since, until)", async () => {
      const run = newRun();
      const offsets = [-90_000_000, -3_600_001, -60_000, -1, 0, 1, 59_999, 60_000, 3_600_000, 180_000_123];
      const times = offsets.map((offset) => new Date(Date.UTC(2027, 2, 1) + offset).toISOString());
      await send(
        run,
        times.map((ts, i) => event(i + 1, { ts, count: 2 ** i })),
      );
      for (const [from, since] of times.entries()) {
        for (const [to, until] of times.entries()) {
          const { total } = await summary({ analysis_id: run.analysis_id, since, until });
          expect(total, `${since} to ${until}`).toBe(Math.max(0, 2 ** to - 2 ** from));
        }
      }
    });

    test.each([
      [`${EVENTS}?severity=urgent`, undefined, 400, /severity.*critical/],
      [`${EVENTS}?severty=high`, undefined, 400, /severty/],
      [`${EVENTS}?limit=1001`, undefined, 400, /limit/],
      [`${EVENTS}?since=yesterday`, undefined, 400, /since/],
      [`${EVENTS}?cursor=junk`, undefined, 400, /cursor/],
      [`${EVENTS}/feed?after=junk`, undefined, 400, /after/],
      [EVENTS, "{", 400, /not JSON/],
      [EVENTS, { run: newRun({ id: "7" }), events: [] }, 422, /run.id/],
      ["/api/senate/tokens", { name: "x".repeat(2 ** 20) }, 413, /limit/],
      ["/api/senate/runs/7", undefined, 404, /no such run/],
      ["/api/senate/analyses/%00", undefined, 404, /analysis/],
      ["/api/senate/analyses/%zz", undefined, 400, /percent/],
      ["/api/auth/sign-up/email", {}, 404, /no such API route/],
      ["/api/health", {}, 405, /takes GET/],
    ])("bad input to %s is named", async (path, body, status, detail) => {
      expectProblem(await app.api(path, { body }), status, detail);
    });
  });
}
