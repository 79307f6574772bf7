import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { startTestConsole } from "../support/console";
import { assertOnlyLoopback } from "../support/namespace";
import { makeSandbox } from "../support/sandbox";
import { temporaryFolder } from "../support/temporary-folder";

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

test("the console's bundle of a run holds the profile that its collector wrote", async () => {
  const box = makeSandbox();
  const { result } = await box.run(
    `mktemp; ls >list; cat ${box.key}`,
    online("sealed", "--profile", "p.json"),
  );
  const headers = { authorization: `Bearer ${server.adminToken}` };
  const bundle = await (
    await fetch(`${server.url}/api/senate/runs/${result.run_id}/bundle`, { headers })
  ).text();
  expect(JSON.parse(bundle.trim().split("\n").at(-1)!).profile).toEqual(JSON.parse(box.read("p.json")));
  expect(await box.command(["evidence", "verify", "-"], { input: bundle })).toMatchObject({ status: 0 });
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

/** A way to the console that can be cut, wholly or for the question of an analysis's status alone. */
async function startRelay() {
  const relay = { cut: undefined as RegExp | undefined, env };
  const listener = createServer((incoming, response) => {
    if (relay.cut?.test(incoming.url!)) return void response.writeHead(403).end();
    const { method, headers } = incoming;
    incoming.pipe(
      request(server.url + incoming.url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      ),
    );
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => listener.close().closeAllConnections());
  const { port } = listener.address() as AddressInfo;
  relay.env = { ...env, SANDBOX_AUDIT_URL: `http://127.0.0.1:${port}` };
  const reconnect = () => once(listener.listen(port, "127.0.0.1"), "listening");
  return Object.assign(relay, { disconnect: () => listener.close().closeAllConnections(), reconnect });
}

const REFUSED = { status: 123, stdout: "", result: { outcome: "refused" } };
const RAN = { status: 0, stdout: "ran\n" };

async function release(analysis) {
  const [{ id }] = (await get(`reviews?analysis_id=${analysis}&status=open`)).reviews;
  const body = { verdict: "benign", note: "A decoy." };
  expect((await server.api(`/api/senate/reviews/${id}/verdict`, { body })).status).toBe(200);
}

test("an analysis stopped while the console is down stays refused until the console releases it", async () => {
  const [box, relay] = [makeSandbox(), await startRelay()];
  const run = (command, ...flags) => box.run(command, { ...online("outage", ...flags), env: relay.env });
  relay.disconnect();
  expect((await run(["cat", box.key])).result.outcome).toBe("stopped");
  const refused = await run("echo ran");
  expect(refused).toMatchObject(REFUSED);
  expect(refused.stderr).toMatch(/stopped on this machine.*connection was refused/);
  expect(await run("echo ran", "--offline")).toMatchObject(REFUSED);
  expect(await box.run("echo ran", { ...online("unrelated"), env: relay.env })).toMatchObject(RAN);

  // The console has never heard of the analysis, which is no release.
  await relay.reconnect();
  relay.cut = /events$/;
  expect((await run("echo ran")).stderr).toContain("did not take that stop");
  relay.cut = undefined;
  expect(await run("echo ran")).toMatchObject(REFUSED);
  relay.disconnect();
  expect((await run("echo ran", "--dry-run")).stderr).toContain("stopped on this machine");

  await release("outage");
  await relay.reconnect();
  expect(await run("echo ran")).toMatchObject(RAN);
  relay.disconnect();
  expect(await run("echo ran")).toMatchObject(RAN);
});

test("a stop opens its task though the rest of its run is lost", async () => {
  const [box, relay] = [makeSandbox(), await startRelay()];
  const home = temporaryFolder();
  const run = (command) =>
    box.run(command, { ...online("torn"), env: { ...relay.env, SANDBOX_AUDIT_HOME: home } });
  relay.disconnect();
  await run(["cat", box.key]);
  const segment = readdirSync(home, { recursive: true }).find((name) => String(name).endsWith(".events"));
  writeFileSync(join(home, String(segment)), "torn\n");
  await relay.reconnect();

  expect(await run("echo ran")).toMatchObject(REFUSED);
  expect((await get("reviews?analysis_id=torn")).reviews).toMatchObject([
    { cause: { path_or_addr: box.key } },
  ]);
  await release("torn");
  expect(await run("echo ran")).toMatchObject(RAN);
});

test.each(["--enforce", "--dry-run"])("a job cannot erase a hold, even inside scratch (%s)", async (mode) => {
  const box = makeSandbox();
  const state = join(box.scratch, "state");
  const down = { ...env, SANDBOX_AUDIT_URL: "http://127.0.0.1:1", SANDBOX_AUDIT_HOME: state };
  await box.run(["cat", box.key], { ...online("held"), env: down });
  const holds = readdirSync(join(state, "spool/stops"));
  expect(holds).toHaveLength(1);
  for (const [index, attack] of [`rm state/spool/stops/${holds[0]}`, "mv state elsewhere"].entries()) {
    const { denied } = await box.run(attack, { ...online(`eraser-${index}`, mode), env: down });
    expect(denied).toContainEqual(expect.objectContaining({ blocked: true }));
  }
  expect(await box.run("echo ran", { ...online("held"), env: down })).toMatchObject(REFUSED);
});

test("--fail-closed refuses when only the status cannot be checked", async () => {
  const [box, relay] = [makeSandbox(), await startRelay()];
  const settings = { ...online("unchecked", "--fail-closed"), env: relay.env };
  expect(await box.run("echo ran", settings)).toMatchObject(RAN);
  relay.cut = /analyses/;
  expect(await box.run("echo ran", settings)).toMatchObject({
    status: 125,
    stdout: "",
    result: { degradations: [{ id: "status_unknown" }] },
  });
});

test("a run that lost events at the cap says so in the console, and shows the gap", async () => {
  const [box, relay] = [makeSandbox(), await startRelay()];
  const capped = { ...relay.env, SANDBOX_AUDIT_SPOOL_MAX: "1M" };
  relay.disconnect();
  const run = await box.run("for i in $(seq 5000); do true > $i; done", { ...online("capped"), env: capped });
  expect(run.result.degradations.at(-1).id).toBe("events_lost");
  expect((await box.command(["doctor"], { env: capped })).stdout).toMatch(/NO .* its cap is 1M/);
  await relay.reconnect();
  expect((await box.command(["flush"], { env: capped })).status).toBe(0);

  const stored = await get(`runs/${run.result.run_id}`);
  expect(stored).toMatchObject({
    last_seq: run.events.length,
    missing_events: run.events.length - stored.event_count,
  });
  const [loss] = (await get("sandbox-audit/events?analysis_id=capped&q=events_lost")).events;
  expect(loss.raw_detail.message).toContain(`(info: ${run.events.length - stored.event_count})`);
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
