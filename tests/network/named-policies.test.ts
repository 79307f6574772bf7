import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startTestConsole } from "../support/console";
import { answer, startFakeConsole } from "../support/fake-console";
import { assertOnlyLoopback } from "../support/namespace";
import { makeSandbox } from "../support/sandbox";

beforeAll(assertOnlyLoopback);

const degraded = ({ result }) => result.degradations.map(({ id }) => id);

test("a named policy is fetched, recorded and cached, and each way of not getting it says why", async () => {
  const app = await startTestConsole();
  onTestFinished(() => app.stop());
  const box = makeSandbox();
  const env = { SANDBOX_AUDIT_URL: app.url, SANDBOX_AUDIT_TOKEN: await app.createToken("collector") };
  const write = `echo ran > ${box.outside}/out; cat ${box.outside}/out`;
  const run = (name, flags = [], more = {}) =>
    box.run(write, { online: true, env, flags: ["--policy", name, ...flags], ...more });
  const yaml = `version: 1\nfs_writes: { allowed_prefixes: [${box.outside}] }\n`;
  const save = (name) =>
    app.api(`/api/senate/policies/${name}`, { method: "PUT", body: { yaml, base_version: 0 } });
  const { body: saved } = await save("etl");
  await save("default");
  box.write("missing", "version: 1");

  const [named, implicit, unknown, dry] = await Promise.all([
    run("etl"),
    box.run(write, { online: true, env }),
    run("missing"),
    run("missing", ["--dry-run"]),
  ]);
  const policy = { name: "etl", source: "console", version: 1, hash: saved.hash };
  expect(named).toMatchObject({ status: 0, result: { policy, degradations: [] } });
  expect(named.events[0].raw_detail).toMatchObject({
    home: box.home,
    scratch: box.scratch,
    private_folder: expect.stringContaining("audit-"),
  });
  expect((await app.api(`/api/senate/runs/${named.result.run_id}`)).body).toMatchObject({
    policy,
    exceptions: [],
  });
  expect(implicit).toMatchObject({ status: 0, result: { policy: { name: "default", version: 1 } } });
  expect(unknown).toMatchObject({
    status: 125,
    stderr: expect.stringMatching(/no policy named missing.* \.\/missing/),
  });
  expect([dry.status, degraded(dry)]).toEqual([0, ["policy_missing"]]);

  const explained = await box.command(["policy", "explain", "--policy", "etl", "--write", box.outside], {
    env,
  });
  expect(explained).toMatchObject({
    stderr: "",
    stdout: expect.stringMatching(/is allowed by .* \(line 2\)/),
  });

  const cache = join(box.root, "collector/policies");
  const refused = { env: { ...env, SANDBOX_AUDIT_TOKEN: "revoked" } };
  const [prying, ...turnedAway] = await Promise.all([
    box.run(["cat", join(cache, readdirSync(cache, { recursive: true }).at(-1))]),
    run("etl", [], refused),
    run("default", [], refused),
  ]);
  expect(prying.result.cause.event).toMatchObject({ rule: "collector.secrets", blocked: true });
  for (const each of turnedAway)
    expect(each).toMatchObject({ status: 125, stderr: expect.stringContaining("(401)") });

  await app.stop();
  const [cached, offline, uncached, preset] = await Promise.all([
    run("etl"),
    run("etl", ["--offline"]),
    run("other"),
    run("ci"),
  ]);
  expect(cached).toMatchObject({ status: 0, result: { policy } });
  expect(degraded(cached)).toContain("policy_cached");
  expect(offline).toMatchObject({ status: 0, result: { policy, degradations: [] } });
  for (const { stderr } of [cached, offline]) expect(stderr).toMatch(/version 1, as cached \d+ s ago/);
  expect(uncached).toMatchObject({
    status: 125,
    stderr: expect.stringMatching(/not in this machine's cache.*refused/),
  });
  expect(preset.result).toMatchObject({
    outcome: "completed",
    policy: { name: "ci", source: "preset", version: 0 },
  });
});

test("cached exceptions hold for a new analysis until they expire, or the console withdraws them", async () => {
  const fake = await startFakeConsole();
  fake.handle = (call) => (call.batch ? fake.accept(call) : answer(call.response, 200, { status: "active" }));
  const box = makeSandbox();
  const env = { SANDBOX_AUDIT_URL: fake.config.url, SANDBOX_AUDIT_TOKEN: fake.config.token };
  const idsUnder = async (online, analysis) =>
    (await box.run("true", { online, env, flags: ["--analysis-id", analysis] })).result.exceptions;
  const exception = (id, expires_at) => ({ id, kind: "depth", target: "9", expires_at });
  fake.exceptions = [exception("lasting", null), exception("brief", new Date().toISOString())];

  expect(await idsUnder(true, "a")).toEqual(["lasting", "brief"]);
  expect(fake.batches[0].run).toMatchObject({
    exceptions: fake.exceptions,
    facts: { cores: expect.any(Number) },
  });
  expect(await idsUnder(false, "b")).toEqual(["lasting"]);
  fake.exceptions = [];
  await idsUnder(true, "a");
  expect(await idsUnder(false, "b")).toEqual([]);
});

test("a silent console is asked everything at once, so it costs one timeout", async () => {
  const waiting = [];
  const silent = createServer((socket) => waiting.push(socket));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  const env = { SANDBOX_AUDIT_URL: `http://127.0.0.1:${silent.address().port}`, SANDBOX_AUDIT_TOKEN: "any" };
  const { finished } = makeSandbox().start("true", { online: true, env, flags: ["--policy", "etl"] });
  await vi.waitFor(() => expect(waiting).toHaveLength(4), 30_000);
  // A request that has timed out would have closed its connection.
  expect(waiting.map((socket) => socket.resume().readableEnded)).toEqual([false, false, false, false]);
  for (const socket of waiting) socket.destroy();
  expect((await finished).result.cause.message).toMatch(/not in this machine's cache/);
});

test("a policy's rollout chooses the mode of a run that no flag gives one", async () => {
  const box = makeSandbox();
  const policy = box.policy(
    `rollout: { dry_run: { hosts: "${hostname()[0]}*" }, enforce: { labels: stage=live } }`,
  );
  const runs = await Promise.all(
    [[], ["--label", "stage=live"], ["--enforce"]].map((flags) =>
      box.run(["cat", box.key], { flags: [...policy, ...flags] }),
    ),
  );
  expect(runs.map(({ status, result }) => `${status} ${result.mode}`)).toEqual([
    "0 dry-run",
    "123 enforce",
    "123 enforce",
  ]);
  expect(runs[0].stderr).toMatch(/This is a dry run.*rollout\.dry_run\.hosts/);
});

test("explain obeys the console's exceptions", async () => {
  const fake = await startFakeConsole();
  const box = makeSandbox();
  fake.handle = ({ response }) => answer(response, 200, { status: "active" });
  fake.exceptions.push({ id: "e1", kind: "read", target: box.key, expires_at: null });
  const env = { SANDBOX_AUDIT_URL: fake.config.url, SANDBOX_AUDIT_TOKEN: fake.config.token };
  const { stdout } = await box.command(["policy", "explain", "--analysis-id", "a", "--read", box.key], {
    env,
  });
  expect(stdout).toContain("is allowed by an approved exception");
});

test("watch obeys a rollout too, and refuses a name that gives no policy", async () => {
  const box = makeSandbox();
  const job = box.startBare(["sleep", "60"]).child;
  onTestFinished(() => void job.kill());
  const watch = ["watch", "--offline", "--pid", String(job.pid)];
  expect(await box.command([...watch, "--policy", "etl"])).toMatchObject({
    status: 125,
    stderr: expect.stringContaining("no console to fetch it from"),
  });
  const { output, closed } = box.startBare([
    ...box.cli,
    ...watch,
    ...box.policy("rollout: { mode: dry-run }"),
  ]);
  await vi.waitFor(() => expect(output.stderr).toContain("Watching"), 30_000);
  job.kill();
  expect((await closed).stderr).toContain("Completed as a dry run");
});
