import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startTestConsole } from "../support/console";
import { assertOnlyLoopback } from "../support/namespace";
import { makeSandbox } from "../support/sandbox";

let server;
let env;
beforeAll(async () => {
  assertOnlyLoopback();
  server = await startTestConsole();
  env = { SANDBOX_AUDIT_URL: server.url, SANDBOX_AUDIT_TOKEN: await server.createToken("collector") };
});
afterAll(() => server?.stop());

const get = async (path) => (await server.api(`/api/senate/${path}`)).body;
const online = (analysis, ...flags) => ({ online: true, env, flags: ["--analysis-id", analysis, ...flags] });
const UNTIL_GO = "while [ ! -e go ]; do sleep 0.1; done";

test("events reach the console while the job runs, and match the audit log", async () => {
  const box = makeSandbox();
  const job = box.start(
    `cat /etc/hosts >/dev/null; ${UNTIL_GO}`,
    online("live", "--label", "owner=data team"),
  );
  await vi.waitFor(
    async () =>
      expect((await get("sandbox-audit/events?analysis_id=live&q=/etc/hosts")).events).not.toEqual([]),
    60_000,
  );
  box.write("go", "");
  const run = await job.finished;
  const stored = (await get("sandbox-audit/events?analysis_id=live&limit=1000")).events;
  expect(stored.toSorted((a, b) => a.seq - b.seq)).toMatchObject(run.events);
  expect(run.stderr).toContain(`Run: ${server.url}/senate/runs/${run.result.run_id}`);
  expect(await get(`runs/${run.result.run_id}`)).toMatchObject({
    exit_code: 0,
    labels: { owner: "data team" },
  });
});

test("a violation opens one task, stops the analysis's other job, and refuses later runs", async () => {
  const box = makeSandbox();
  const other = box.start(`echo ready; ${UNTIL_GO}`, online("shared"));
  await vi.waitFor(() => expect(other.output.stdout).toBe("ready\n"), 60_000);
  expect((await box.run(["cat", box.key], online("shared"))).status).toBe(123);
  expect((await other.finished).result).toMatchObject({ outcome: "stopped", exit_code: 123 });
  expect((await get("reviews?analysis_id=shared")).reviews).toMatchObject([
    { status: "open", severity: "critical" },
  ]);
  for (const mode of ["--enforce", "--dry-run"]) {
    expect(await box.run("echo ran", online("shared", mode))).toMatchObject({ status: 123, stdout: "" });
  }
});

test("a dry run quarantines nothing", async () => {
  const box = makeSandbox();
  expect((await box.run(["cat", box.key], online("dry", "--dry-run"))).status).toBe(0);
  expect(await get("analyses/dry")).toMatchObject({ status: "active" });
});

test("with the console down a job runs degraded, unless --fail-closed", async () => {
  const box = makeSandbox();
  const down = { online: true, env: { ...env, SANDBOX_AUDIT_URL: "http://127.0.0.1:1" } };
  const run = await box.run("echo ran", down);
  expect(run).toMatchObject({
    status: 0,
    stdout: "ran\n",
    result: { degradations: [{ id: "status_unknown" }, { id: "policy_unknown" }] },
  });
  expect(run.result.undelivered_events).toBe(run.events.length);
  expect(await box.run("echo ran", { ...down, flags: ["--fail-closed"] })).toMatchObject({
    status: 125,
    stdout: "",
  });
});

test("a job cannot reach the console", async () => {
  const run = await makeSandbox().run(
    ["curl", "-s", "--noproxy", "*", `${server.url}/api/health`],
    online("curious"),
  );
  expect(run.stdout).toBe("");
  expect(run.denied).toContainEqual(
    expect.objectContaining({ kind: "net_connect", path_or_addr: new URL(server.url).host, blocked: true }),
  );
});
