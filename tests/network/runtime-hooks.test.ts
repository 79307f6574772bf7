import { beforeAll, expect, test } from "vitest";
import {
  capabilitiesOf,
  DENY_ALL,
  outcomesOf,
  placeOf,
  sandboxWithPrograms,
  usesOf,
} from "../support/hooked-jobs";
import { installedPackage } from "../support/installed-package";
import { assertOnlyLoopback } from "../support/namespace";

beforeAll(assertOnlyLoopback);

const REQUESTS = "node make-requests.mjs && python3 make_requests.py";
const inNode = (text: string) => placeOf("make-requests.mjs", text);
const inPython = (text: string) => placeOf("make_requests.py", text);

test("requests are reported once each, without credentials or queries", async () => {
  const run = await sandboxWithPrograms().run(REQUESTS, { flags: ["--runtime-hooks"] });
  const answered = { fetch: "200", get: "200", http2: "200", urllib: "200", client: "200" };
  expect(outcomesOf(run.stdout)).toEqual({ ...answered, data: "local", https: "EPROTO" });
  expect(usesOf(run.events)).toEqual({
    [`http://127.0.0.1:8101/fetch ${inNode("/fetch")}`]: 1,
    [`http://127.0.0.1:8101/get ${inNode("/get")}`]: 1,
    [`https://127.0.0.1:8101/tls ${inNode("https.request")}`]: 1,
    [`http://127.0.0.1:8102 ${inNode("http2.connect")}`]: 1,
    [`http://127.0.0.1:8102/two ${inNode("/two")}`]: 1,
    [`http://127.0.0.1:8103/urllib ${inPython("/urllib")}`]: 1,
    [`http://127.0.0.1:8103/client ${inPython("/client")}`]: 3,
  });
  expect(JSON.stringify(run.events)).not.toContain("hidden");
});

test("the packed command denies requests before any connection is made", async () => {
  const sandbox = sandboxWithPrograms();
  sandbox.cli[1] = (await installedPackage()).command;
  const flags = ["--runtime-hooks", ...sandbox.policy("capabilities: {http: deny}")];
  const run = await sandbox.run(REQUESTS, { flags });
  const denied = "ERR_ACCESS_DENIED";
  const node = { fetch: denied, data: "local", get: denied, https: denied, http2: denied };
  expect(outcomesOf(run.stdout)).toEqual({ ...node, urllib: "denied", client: "denied" });
  expect(capabilitiesOf(run.denied)).toHaveLength(6);
  expect(run.events.filter(({ kind }) => kind === "net_connect")).toEqual([]);
});

test("Python's standard library and npm use no capability of their own, under a policy that denies all", async () => {
  const sandbox = sandboxWithPrograms();
  sandbox.write("package.json", JSON.stringify({ scripts: { hello: "echo hello" } }));
  const job = "python3 standard_library.py && npm run --silent --no-update-notifier hello";
  const run = await sandbox.run(job, { flags: ["--runtime-hooks", ...sandbox.policy(DENY_ALL)] });
  const [, imported] = /^(\d+) \[\]\nhello\n$/.exec(run.stdout) ?? [];
  expect(Number(imported), run.stdout + run.stderr).toBeGreaterThan(400);
  expect(capabilitiesOf(run.events)).toEqual([]);
  expect(run.denied.filter(({ severity }) => severity !== "low")).toEqual([]);
  expect(run.result.degradations).toEqual([]);
});
