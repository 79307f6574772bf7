import { execFile } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { listRunFolders } from "@/collectors/delivery/layout";
import { range, startDelivery } from "../support/delivery";
import { startFakeConsole } from "../support/fake-console";
import { startProcess } from "../support/live-process";
import { assertOnlyLoopback } from "../support/namespace";
import { temporaryFolder } from "../support/temporary-folder";

beforeAll(assertOnlyLoopback);

async function setUp() {
  const server = await startFakeConsole();
  const home = temporaryFolder();
  const spool = join(home, "spool");
  const { url, token } = server.config;
  const env = {
    ...process.env,
    SANDBOX_AUDIT_HOME: home,
    SANDBOX_AUDIT_URL: url,
    SANDBOX_AUDIT_TOKEN: token,
  };

  const flush = (...args) =>
    new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
      const argv = ["--import", "tsx", "collectors/cli/main.ts", "flush", ...args];
      execFile(process.execPath, argv, { env }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
    });

  /** A run of three records, two events each, that ended while its console was down. */
  async function leaveRun(target = server) {
    await target.stop();
    const run = startDelivery(target.config, spool);
    for (let record = 0; record < 3; record++) run.emit(2);
    expect(await run.finish()).toEqual({ undelivered: 6, spooled: 6 });
    await target.restart();
    return { id: run.id, folder: listRunFolders(spool).at(-1)! };
  }
  return { server, spool, flush, leaveRun };
}

test("flush fails while the console is down, and exits 0 once the spool is empty", async () => {
  const { server, spool, flush, leaveRun } = await setUp();
  const { id } = await leaveRun();
  await server.stop();
  expect(await flush()).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("connection was refused"),
  });
  await server.restart();
  expect(await flush()).toMatchObject({ status: 0, stdout: expect.stringContaining("6 events of 1 run") });
  expect(server.seqsOf(id)).toEqual(range(1, 6));
  expect(readdirSync(spool).filter((name) => /^(run-|set-aside)/.test(name))).toEqual([]);
});

test("a live collector's spool is left alone, and delivered once it is killed", async () => {
  const { server, spool, flush } = await setUp();
  const script = `
    const { startDelivery } = await import("./tests/support/delivery.ts");
    const run = startDelivery({ url: process.argv[1], token: "wrong" }, process.argv[2]);
    run.emit(5, "critical");
    console.log(run.id);
    process.stdin.resume();`;
  const collector = startProcess(process.execPath, [
    "--import",
    "tsx",
    "--input-type=module",
    "-e",
    script,
    server.config.url,
    spool,
  ]);
  const id = await collector.nextLine();
  expect((await flush()).status).toBe(0);
  expect(server.batches).toEqual([]);

  await collector.kill();
  expect((await flush()).status).toBe(0);
  expect(server.seqsOf(id)).toEqual(range(1, 5));
  expect(server.batches.at(-1).run).toMatchObject({ finished_at: expect.any(String), cut_short: true });
});

test("collectors that share a spool deliver each left-over run once", async () => {
  const { server, flush, leaveRun } = await setUp();
  const ids: string[] = [];
  for (let run = 0; run < 20; run++) ids.push((await leaveRun()).id);
  const results = await Promise.all([flush(), flush(), flush()]);
  expect(results).toMatchObject(Array(3).fill({ status: 0, stderr: "" }));
  expect(server.batches.map(({ run }) => run.id).sort()).toEqual(ids.sort());
});

test.each([
  ["a torn end", (text) => text.slice(0, -20), [1, 2, 3, 4]],
  ["a changed byte", (text) => text.replace('"seq":3', '"seq":9'), [1, 2, 5, 6]],
])("%s costs one record, and invents nothing", async (_name, damage, expected) => {
  const { server, spool, flush, leaveRun } = await setUp();
  const { id, folder } = await leaveRun();
  const segment = join(folder, "00000001.events");
  writeFileSync(segment, damage(readFileSync(segment, "utf8")));
  expect(await flush()).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/damaged[^]*set-aside holds 1 item/),
  });
  expect(server.seqsOf(id)).toEqual(expected);
  expect(readdirSync(join(spool, "set-aside"))).toHaveLength(1);
});

test("a run of a newer format is left as it is, and a damaged one is set aside", async () => {
  const { server, spool, flush, leaveRun } = await setUp();
  const [newer, damaged, whole] = [await leaveRun(), await leaveRun(), await leaveRun()];
  writeFileSync(join(newer.folder, "run.json"), '{"version": 2}');
  writeFileSync(join(damaged.folder, "run.json"), '{"vers');
  expect(await flush()).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/newer sandbox-audit[^]*damaged/),
  });
  expect(listRunFolders(spool)).toEqual([newer.folder]);
  expect(server.seqsOf(whole.id)).toEqual(range(1, 6));
});

test("another console's run is sent only when asked for", async () => {
  const { server, flush, leaveRun } = await setUp();
  const former = await startFakeConsole();
  former.config.token = "another-token";
  const { id } = await leaveRun(former);
  expect(await flush()).toMatchObject({ status: 1, stderr: expect.stringContaining(former.config.url) });
  expect(server.requests + former.requests).toBe(0);
  expect((await flush("--from", former.config.url)).status).toBe(0);
  expect(server.seqsOf(id)).toEqual(range(1, 6));
});
