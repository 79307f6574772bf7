import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { checkConsole, fetchAnalysisStatus } from "@/collectors/delivery/client";
import { range, startDelivery } from "../support/delivery";
import { answer, refuse, startFakeConsole } from "../support/fake-console";
import { assertOnlyLoopback } from "../support/namespace";
import { temporaryFolder } from "../support/temporary-folder";

beforeAll(assertOnlyLoopback);

const until = (condition) => vi.waitUntil(condition, { timeout: 60_000 });
const ALL_DELIVERED = { undelivered: 0, spooled: 0 };

async function setUp(spool = join(temporaryFolder(), "spool")) {
  const server = await startFakeConsole();
  const setAside = () =>
    readdirSync(join(spool, "set-aside")).map((name) =>
      JSON.parse(readFileSync(join(spool, "set-aside", name), "utf8")),
    );
  return { server, spool, setAside, start: () => startDelivery(server.config, spool) };
}

test("a run is announced, its events arrive while it runs, and only the last batch ends it", async () => {
  const { server, spool, start } = await setUp();
  const run = start();
  await until(() => server.batches.length > 0);
  run.emit(30_000);
  await until(() => server.seqsOf(run.id).length === 30_000);
  run.emit(12_000);

  expect(await run.finish()).toEqual(ALL_DELIVERED);
  expect(server.batches.flatMap(({ events }) => events.map(({ seq }) => seq))).toEqual(range(1, 42_000));
  expect(Math.max(...server.batches.map(({ events }) => events.length))).toBeLessThanOrEqual(5000);
  expect(server.batches.findIndex((batch) => batch.run.finished_at)).toBe(server.batches.length - 1);
  expect(run.problems).toEqual([]);
  expect(readdirSync(spool).filter((name) => /^(run-|set-aside)/.test(name))).toEqual([]);
  expect(statSync(spool).mode & 0o777).toBe(0o700);
});

test("heartbeats bring a quarantine to an idle run", async () => {
  const { server, start } = await setUp();
  const run = start();
  await until(() => run.statuses.length === 1);
  server.status = "quarantined";
  await until(() => run.statuses.length === 2);
  await run.finish();
  expect(run.statuses).toEqual(["active", "quarantined"]);
});

test.each([
  ["answers 503", ({ response }) => answer(response, 503)],
  ["answers 200 with a sign-in page", ({ response }) => response.end("<html>")],
  [
    "commits and drops the reply",
    ({ response, batch }, server) => server.batches.push(batch) && response.destroy(),
  ],
])("nothing is lost when the console %s", async (_name, misbehave) => {
  const { server, start } = await setUp();
  server.handle = (call) => (server.requests <= 2 ? misbehave(call, server) : server.accept(call));
  const run = start();
  run.emit(10);
  await until(() => run.statuses.length > 0);
  expect(await run.finish()).toEqual(ALL_DELIVERED);
  expect(server.seqsOf(run.id)).toEqual(range(1, 10));
});

test("Retry-After is obeyed, even by the end of the run", async () => {
  const { server, start } = await setUp();
  const times: number[] = [];
  server.handle = (call) =>
    times.push(performance.now()) === 1
      ? answer(call.response, 429, {}, { "retry-after": "1" })
      : server.accept(call);
  expect(await start().finish()).toEqual(ALL_DELIVERED);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
});

test("a stalled console does not hold the run, and the next run delivers the rest", async () => {
  const { server, spool, start } = await setUp();
  server.handle = () => undefined;
  const first = start();
  first.emit(7000);
  expect(await first.finish()).toEqual({ undelivered: 7000, spooled: 7000 });
  expect(first.problems).toEqual([expect.stringContaining("in time"), expect.stringContaining("flush")]);

  server.handle = server.accept;
  await start().finish();
  expect(server.seqsOf(first.id)).toEqual(range(1, 7000));
  expect(server.batches.findLast(({ run }) => run.id === first.id).run.last_seq).toBe(7000);
  expect(readdirSync(spool).filter((name) => /^(run-|set-aside)/.test(name))).toEqual([]);
});

test("an urgent event overtakes a backlog", async () => {
  const { server, start } = await setUp();
  const run = start();
  run.emit(50_000);
  run.emit(1, "critical");
  await until(() => server.seqsOf(run.id).length === 50_001);
  expect(server.seqsOf(run.id)[0]).toBe(50_001);
  expect(await run.finish()).toEqual(ALL_DELIVERED);
});

test("a refused batch is set aside and blocks no other", async () => {
  const { server, setAside, start } = await setUp();
  server.handle = (call) =>
    call.batch.events[0]?.seq === 1 ? refuse(call.response, "No\u001b[0m.") : server.accept(call);
  const run = start();
  run.emit(3);
  await until(() => run.problems.length > 0);
  run.emit(2);
  expect(await run.finish()).toEqual({ undelivered: 3, spooled: 0 });
  expect(server.seqsOf(run.id)).toEqual([4, 5]);
  expect(run.problems).toEqual([expect.stringContaining("422: No [0m.")]);
  expect(setAside()).toMatchObject([{ events: [{ seq: 1 }, { seq: 2 }, { seq: 3 }] }]);
});

test("a 400 that is not the console's own sets nothing aside", async () => {
  const { server, spool, start } = await setUp();
  server.handle = ({ response }) => response.writeHead(400).end("<h1>Plain HTTP sent to an HTTPS port</h1>");
  const first = start();
  first.emit(3);
  expect(await first.finish()).toEqual({ undelivered: 3, spooled: 3 });
  server.handle = server.accept;
  await start().finish();
  expect(server.seqsOf(first.id)).toEqual([1, 2, 3]);
  expect(readdirSync(spool).filter((name) => /^(run-|set-aside)/.test(name))).toEqual([]);
});

test("rejected events are reported and kept", async () => {
  const { server, setAside, start } = await setUp();
  server.handle = (call) =>
    server.accept(call, call.batch.events.length ? [{ index: 1, message: "bad ts" }] : []);
  const run = start();
  run.emit(3);
  expect(await run.finish()).toEqual({ undelivered: 1, spooled: 0 });
  expect(run.problems).toEqual([expect.stringContaining("rejected 1 of 3 events (bad ts)")]);
  expect(setAside()).toMatchObject([{ events: [{ seq: 2 }] }]);
});

test("batches shrink to fit a proxy's limit", async () => {
  const { server, start } = await setUp();
  server.handle = (call) => (call.bytes > 100_000 ? answer(call.response, 413) : server.accept(call));
  const run = start();
  run.emit(6000);
  expect(await run.finish()).toEqual(ALL_DELIVERED);
  expect(server.seqsOf(run.id)).toEqual(range(1, 6000));
});

test("a wrong token loses nothing", async () => {
  const { server, spool } = await setUp();
  const run = startDelivery({ ...server.config, token: "wrong" }, spool);
  run.emit(3);
  expect(await run.finish()).toEqual({ undelivered: 3, spooled: 3 });
  expect(run.problems).toEqual([
    expect.stringContaining("does not accept the token"),
    expect.stringContaining("flush"),
  ]);
});

test("with no usable spool, events still go out", async () => {
  const file = join(temporaryFolder(), "file");
  writeFileSync(file, "");
  const { server, start } = await setUp(join(file, "spool"));
  const run = start();
  run.emit(10);
  expect(await run.finish()).toEqual(ALL_DELIVERED);
  expect(server.seqsOf(run.id)).toEqual(range(1, 10));
  expect(run.problems).toEqual([
    expect.stringMatching(/spool.*ENOTDIR/),
    expect.stringMatching(/held analyses.*ENOTDIR/),
  ]);
});

test("on a full disk routine events give way, and the critical one arrives", async () => {
  const disk = temporaryFolder();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=256k", "tmpfs", disk]);
  onTestFinished(() => void execFileSync("umount", [disk]));
  const { server, start } = await setUp(join(disk, "spool"));
  const run = start();
  run.emit(100_000);
  run.emit(400, "critical");
  await until(() => server.seqsOf(run.id).includes(100_400) && server.seqsOf(run.id).includes(1));

  const { undelivered } = await run.finish();
  expect(undelivered).toBeGreaterThan(0);
  expect(server.seqsOf(run.id)).toHaveLength(100_402 - undelivered);
  expect(server.batches.at(-1).events.at(-1).message).toContain(`(info: ${undelivered})`);
  expect(server.batches.at(-1).run.last_seq).toBe(100_402);
  expect(run.problems).toEqual([expect.stringContaining("disk is full")]);
});

test("an analysis's status is asked for by its escaped id, and a new one is active", async () => {
  const { server } = await setUp();
  server.handle = ({ path, response }) =>
    path === "/api/senate/analyses/a%2Fb%3F"
      ? answer(response, 200, { status: "quarantined" })
      : answer(response, 404, { status: 404, code: "not_found" });
  expect(await fetchAnalysisStatus(server.config, "a/b?")).toBe("quarantined");
  expect(await fetchAnalysisStatus(server.config, "new")).toBe("active");
  expect(await checkConsole(server.config)).toMatchObject({ ok: true });
});

test.each([
  ["a gateway's 404", ({ response }) => answer(response, 404, { status: 404 }), "Check the URL"],
  ["some other site", ({ response }) => response.writeHead(404).end("<html>"), "Check the URL"],
  [
    "a redirect",
    ({ response }) => answer(response, 308, {}, { location: "https://a.test/" }),
    "redirects to",
  ],
  ["silence", () => undefined, "no answer within 3 s"],
])("%s is not taken for an active analysis", async (_name, handle, cause) => {
  const { server } = await setUp();
  server.handle = handle;
  await expect(fetchAnalysisStatus(server.config, "a")).rejects.toThrow(cause);
});
