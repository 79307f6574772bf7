import { copyFileSync, existsSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startTestConsole, type TestConsole } from "../support/console";
import { aboveLow, describeEachSetup, makeSandbox, type Sandbox } from "../support/sandbox";
import { SERVER, useTestNames, webServer } from "../support/servers";

beforeAll(useTestNames);

let app: TestConsole;
let tokens: Record<string, string>;
beforeAll(async () => {
  app = await startTestConsole();
  tokens = { collector: await app.createToken("collector"), reviewer: await app.createToken("reviewer") };
});
afterAll(() => app?.stop());

const ASK_ALL = "approvals: { ask: [host, read, write, program], timeout: 100s }";
const envOf = (role: string) => ({ SANDBOX_AUDIT_URL: app.url, SANDBOX_AUDIT_TOKEN: tokens[role] });
const decide = (id: string, decision: string, token = tokens.reviewer) =>
  app.api(`/api/senate/approvals/${id}/decision`, { body: { decision, note: "Seen" }, token });

function startAsking(box: Sandbox, command: string | string[], yaml = ASK_ALL) {
  const analysis = `asks-${crypto.randomUUID()}`;
  const job = box.start(command, {
    online: true,
    env: envOf("collector"),
    flags: [...box.policy(yaml), "--analysis-id", analysis],
  });
  const list = async (status = "") =>
    (await app.api(`/api/senate/approvals?analysis_id=${analysis}&status=${status}`)).body.approvals;
  const next = () =>
    vi.waitFor(async () => {
      const [first] = await list("pending");
      expect(first, job.output.stderr).toBeDefined();
      return first;
    }, 30_000);
  async function answer(decision: string) {
    const approval = await next();
    expect((await decide(approval.id, decision)).status).toBe(200);
    return approval;
  }
  return { ...job, analysis, list, next, answer };
}

describeEachSetup("a job that waits for a reviewer", (setup) => {
  test("reads a file once, for the run, or not at all", async () => {
    const box = makeSandbox(setup);
    const [once, always, never] = ["once", "always", "never"].map((name) =>
      box.write(join(box.outside, name), `${name} `),
    );
    box.write(join(box.home, "notes.txt"), "notes");
    const job = startAsking(
      box,
      `for file in ${[once, once, always, always, never, never].join(" ")} ~/notes.txt; do cat $file; done`,
    );
    expect(await job.answer("allow_once")).toMatchObject({
      kind: "read",
      target: once,
      program: "/usr/bin/cat",
      argv: ["cat", once],
      lead_up: expect.arrayContaining([
        expect.objectContaining({ kind: "process_exec", path_or_addr: "/usr/bin/cat" }),
      ]),
    });
    for (const decision of ["deny", "allow_run", "deny", "allow_once"]) await job.answer(decision);
    const run = await job.finished;
    expect(run.stdout).toBe("once always always notes");
    expect(await job.list()).toHaveLength(5);
    const approved = run.events
      .filter(({ rule }) => rule === "approval")
      .map(({ path_or_addr }) => path_or_addr);
    expect([...new Set(approved)]).toEqual([once, always, join(box.home, "notes.txt")]);
    const answers = run.events.filter(({ raw_detail }) => raw_detail?.op === "approval_answered");
    expect(answers[0].raw_detail).toMatchObject({ decision: "allow_once", by: expect.stringMatching(/\w/) });
  });

  test("writes, removes and runs what is allowed", async () => {
    const box = makeSandbox(setup);
    const program = join(box.outside, "echo");
    copyFileSync("/bin/echo", program);
    const [old, script] = [
      box.write(join(box.outside, "old"), ""),
      box.write(join(box.outside, "tool"), '#!/bin/sh\necho "script $1"', 0o755),
    ];
    const made = join(box.outside, "made");
    const job = startAsking(
      box,
      `touch ${made}; echo text >${made}; cat ${made}; rm ${old}; ${program} binary; ${script} one`,
    );
    const asked = [];
    for (const decision of ["allow_once", "allow_run", "allow_once", "allow_once", "allow_once"])
      asked.push(await job.answer(decision));
    const run = await job.finished;
    expect(asked.map(({ kind, op }) => `${kind} ${op}`)).toEqual([
      "write create",
      "write write",
      "write remove",
      "program null",
      "program null",
    ]);
    expect([run.stdout, existsSync(old), aboveLow(run)], run.stderr).toEqual([
      "text\nbinary\nscript one\n",
      false,
      [],
    ]);
  });

  test("reaches a host, through the proxy and by itself, while its other threads go on", async () => {
    const box = makeSandbox(setup);
    const web = await webServer();
    box.write(
      "get.py",
      `import http.client, signal, threading, time
signal.signal(signal.SIGALRM, lambda *_: None); signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
def tick():
    while True: open("ticks", "a").write("."); time.sleep(0.02)
threading.Thread(target=tick, daemon=True).start()
c = http.client.HTTPConnection("twin.test", ${web.port}); c.request("GET", "/"); print(c.getresponse().read().decode())`,
    );
    const job = startAsking(
      box,
      `curl -sS http://good.test:${web.port}/; python3 get.py; python3 -c 'import socket; socket.create_connection(("far.test", 443))'`,
    );
    expect(await job.answer("allow_once")).toMatchObject({
      kind: "host",
      target: `good.test:${web.port}`,
      address: SERVER,
    });
    await job.next();
    const ticks = box.read("ticks").length;
    await vi.waitFor(() => expect(box.read("ticks").length).toBeGreaterThan(ticks + 5), 20_000);
    await job.answer("allow_once");
    expect(await job.answer("deny")).toMatchObject({ target: "far.test:443", address: null });
    const run = await job.finished;
    expect(run.stdout, run.stderr).toBe("hellohello\n");
    expect(run.stderr).toContain("PermissionError");
    expect(aboveLow(run).map(({ path_or_addr }) => path_or_addr)).toEqual(["far.test:443"]);
  });
});

test("a yes is for the file that was shown, and not for where a link leads afterwards", async () => {
  const box = makeSandbox();
  const [shown, other] = ["shown", "other"].map((name) => box.write(join(box.outside, name), name));
  symlinkSync(shown, join(box.scratch, "link"));
  const job = startAsking(box, "cat link");
  await job.next();
  symlinkSync(other, join(box.scratch, "new"));
  renameSync(join(box.scratch, "new"), join(box.scratch, "link"));
  expect((await job.answer("allow_once")).target).toBe(shown);
  expect((await job.answer("deny")).target).toBe(other);
  expect((await job.finished).stdout).toBe("");
});

test("what is blocked, routine or a quarantine is never asked about", async () => {
  const box = makeSandbox();
  const blocked = box.write(join(box.outside, "blocked"), "");
  const job = startAsking(
    box,
    `cat ${blocked} ${box.outside}/missing; echo x >.envrc; ln -s /etc l; mv l ${box.outside}; curl -s http://bad.test/; python3 -c 'import socket; socket.create_connection(("127.0.0.1", 9))'; cat ${box.key}`,
    `${ASK_ALL}\nfs_reads: { blocked_prefixes: [${blocked}] }\nnetwork: { blocked_domains: [bad.test] }`,
  );
  expect((await job.finished).status).toBe(123);
  expect(await job.list()).toEqual([]);
});

test("a burst is one question, and questions are bounded", async () => {
  const box = makeSandbox();
  const web = await webServer();
  const files = ["a", "b", "c"].map((name) => box.write(join(box.outside, name), name));
  box.write(
    "burst.py",
    `from concurrent.futures import ThreadPoolExecutor as Pool
from urllib.request import urlopen
print(len(list(Pool(20).map(lambda _: urlopen("http://good.test:${web.port}/").read(), range(20)))))
print(*Pool(3).map(lambda path: open(path).read(), ${JSON.stringify(files)}), flush=True)
list(Pool(30).map(urlopen, [f"http://host-{n}.test/" for n in range(30)]))`,
  );
  const job = startAsking(box, ["python3", "burst.py"]);
  await job.answer("allow_run");
  // On a busy machine the three may miss each other.
  const shown = [];
  while (shown.length < 3) shown.push(...(await job.answer("allow_once")).targets);
  expect(shown.sort()).toEqual(files);
  await vi.waitFor(async () => expect(await job.list("pending")).toHaveLength(10), 30_000);
  job.child.kill("SIGTERM");
  const run = await job.finished;
  expect(run.stdout).toBe("20\na b c\n");
  expect(run.events).toContainEqual(
    expect.objectContaining({ kind: "resource_limit", path_or_addr: "approvals" }),
  );
  expect(await job.list("withdrawn")).toHaveLength(10);
});

test("only a reviewer answers, from the command line too, and can then propose an exception", async () => {
  const box = makeSandbox();
  const file = box.write(join(box.outside, "data"), "data");
  const job = startAsking(box, `cat ${file}`);
  const { id } = await job.next();
  const stranger = await app.createToken("collector");
  expect((await decide(id, "allow_run", tokens.collector)).status).toBe(403);
  expect((await decide(id, "allow_run", await app.createToken("reader"))).status).toBe(403);
  expect((await app.api(`/api/senate/approvals/${id}/withdraw`, { body: {}, token: stranger })).status).toBe(
    404,
  );
  expect((await box.command(["approvals"], { env: envOf("collector") })).stderr).toContain(
    "reviewer's token",
  );
  expect((await box.command(["approvals"], { env: envOf("reviewer") })).stdout).toContain(
    `${id}\n  \`cat\` wants to read \`${file}\`.`,
  );
  expect(
    (await box.command(["approvals", "allow", id.slice(0, 8)], { env: envOf("reviewer") })).stdout,
  ).toContain("You allowed it once.");
  expect((await job.finished).stdout).toBe("data");
  expect(await decide(id, "deny")).toMatchObject({
    status: 409,
    body: { detail: expect.stringContaining("already allowed it once") },
  });

  const proposal = { approval_id: id, kind: "read", target: file, reason: "Its input" };
  const { body: exception } = await app.api("/api/senate/exceptions", {
    body: proposal,
    token: tokens.reviewer,
  });
  expect(exception).toMatchObject({
    status: "proposed",
    approval_id: id,
    review_id: null,
    analysis_id: job.analysis,
  });
  await app.api(`/api/senate/exceptions/${exception.id}/approve`, { body: {} });
  const flags = ["--policy", join(box.root, "records/policy-0.yaml"), "--analysis-id", job.analysis];
  expect((await box.run(`cat ${file}`, { online: true, env: envOf("collector"), flags })).stdout).toBe(
    "data",
  );
});

test("with no console, or one that is down, the attempt is denied", async () => {
  const box = makeSandbox();
  const file = box.write(join(box.outside, "data"), "data");
  const flags = box.policy("approvals: { ask: read, timeout: 1s }");
  const offline = await box.run(`cat ${file}`, { flags });
  const down = await box.run(`cat ${file}`, {
    flags,
    online: true,
    env: { ...envOf("collector"), SANDBOX_AUDIT_URL: "http://127.0.0.1:9" },
  });
  expect(offline).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("has no console") });
  expect(down).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("No reviewer could be asked"),
  });
});
