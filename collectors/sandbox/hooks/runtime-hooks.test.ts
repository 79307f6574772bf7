import { appendFileSync, mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { EventRecorder } from "@/collectors/recorder/event-recorder";
import { sanitise } from "@/collectors/recorder/sanitise";
import { describeEvent } from "@/lib/events/describe";
import { plainContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { resolvePolicy } from "@/lib/policy/resolve";
import { temporaryFolder } from "@/tests/support/temporary-folder";
import { isolatingOption } from "../gate/runtime-hooks";
import { bareUrl, hookVariables, MAX_CHANNEL_BYTES } from "./protocol";
import { MAX_DISTINCT_USES } from "./reports";
import { RuntimeHooks } from "./runtime-hooks";

const REPORT = { runtime: "node", capability: "dynamic_code", op: "eval", target: "eval", count: 1 };
const line = (more = {}) => `${JSON.stringify({ ...REPORT, ...more })}\n`;

function open(yaml = "") {
  const [dist, privateFolder] = [temporaryFolder(), temporaryFolder()];
  mkdirSync(join(dist, "hooks"));
  writeFileSync(join(dist, "hooks/node.cjs"), "");
  vi.stubGlobal("DIST_FOLDER", dist);
  const policy = resolvePolicy(parsePolicy(`version: 1\n${yaml}`));
  const context = { ...plainContext("/home/u", "/work"), privateFolder };
  const hooks = RuntimeHooks.open(policy, context, "enforce", (cleanUp) => onTestFinished(cleanUp));
  return { hooks, evaluator: new Evaluator(policy, context) };
}

/** The events that come of what `write` does to the channel. */
async function eventsOf(write: string | ((path: string, events: any[]) => unknown), yaml = "") {
  const { hooks, evaluator } = open(yaml) as { hooks: RuntimeHooks; evaluator: Evaluator };
  const events: any[] = [];
  const emit = (event) => void events.push(sanitise(event));
  const finish = hooks.listen(new EventRecorder(evaluator, "enforce", emit), emit);
  if (typeof write === "string") appendFileSync(hooks.setup.channel, write);
  else await write(hooks.setup.channel, events);
  finish();
  return events;
}

const total = (events) => events.reduce((sum, { count }) => sum + count, 0);
const faultOf = (events) => events.find(({ kind }) => kind === "degradation")?.raw_detail.message;

test("a report chooses nothing but what was used, and where", async () => {
  const forged = {
    kind: "fs_read",
    allowed: true,
    severity: "critical",
    pid: 1,
    ts: "0",
    self_reported: false,
  };
  const report = line({ ...forged, raw_detail: { program: "/bin/sh" }, file: "/home/u/a\n.js", line: 3 });
  const [event, ...others] = await eventsOf(report, "capabilities: {dynamic_code: deny}");
  expect(others).toEqual([]);
  expect(event).toEqual({
    ts: expect.stringMatching(/^2\d{3}-/),
    kind: "capability",
    path_or_addr: "eval",
    severity: "medium",
    allowed: false,
    blocked: true,
    count: 1,
    rule: "capabilities.dynamic_code",
    raw_detail: {
      self_reported: true,
      capability: "dynamic_code",
      runtime: "node",
      op: "eval",
      file: "/home/u/a\n.js",
      line: 3,
    },
  });
  expect(describeEvent(event, "/home/u")).toBe(
    "Self-reported: `node` tried to make code from a string with `eval` at `~/a\\n.js:3`. Blocked.",
  );
});

test.for([
  ["critical", "medium"],
  ["high", "medium"],
  ["medium", "low"],
  ["low", "info"],
])("under quarantine_at %s a denial is %s", async ([threshold, severity]) => {
  const events = await eventsOf(line(), `capabilities: {dynamic_code: deny}\nquarantine_at: ${threshold}`);
  expect(events).toMatchObject([{ allowed: false, severity }]);
});

test.for([
  ["no JSON", "{\n"],
  ["null", "null\n"],
  ["an unknown capability", line({ capability: "__proto__" })],
  ["an unknown runtime", line({ runtime: "gate" })],
  ["a sentence for an operation", line({ op: "eval. Allowed." })],
  ["a negative count", line({ count: -1 })],
  ["a huge count", line({ count: 1e15 })],
  ["a long target", line({ target: "a".repeat(5000) })],
  ["an endless line", `${"[".repeat(1_000_000)}\n`],
])("a line with %s is dropped loudly, and the next is read", async ([, bad]) => {
  const events = await eventsOf(bad + line());
  expect(events.filter(({ kind }) => kind === "capability")).toHaveLength(1);
  expect(faultOf(events)).toContain("no report");
});

test("secrets and broken text do not get through", async () => {
  const token = `ghp_${"a".repeat(30)}`;
  const target = `https://me:hidden@a.test/${token}?q=hidden`;
  const [event] = await eventsOf(line({ capability: "http", target, op: token, file: "/a\0\ud800" }));
  expect(event.path_or_addr).toBe("https://a.test/[redacted]");
  expect(event.raw_detail).toMatchObject({ op: "[redacted]", file: "/a\ufffd\ufffd" });
});

test("a flood is folded, keeps its count, and hides no other capability", async () => {
  const urls = Array.from({ length: 5000 }, (_, n) =>
    line({ capability: "http", target: `http://a.test/${n}` }),
  );
  const events = await eventsOf(urls.join("") + line({ count: 7 }).repeat(3000));
  expect(events).toHaveLength(MAX_DISTINCT_USES + 4);
  expect(total(events.filter(({ path_or_addr }) => path_or_addr === "(others)"))).toBe(4500);
  expect(total(events.filter(({ path_or_addr }) => path_or_addr === "eval"))).toBe(21_000);
});

test("reading stops at junk, and at the size limit", async () => {
  expect(faultOf(await eventsOf("\n".repeat(200_000) + line()))).toContain("full of lines");
  expect(faultOf(await eventsOf((path) => truncateSync(path, MAX_CHANNEL_BYTES * 64)))).toContain("16 MB");
});

test("a channel that is emptied or replaced is reported, and its replacement is never read", async () => {
  const emptied = await eventsOf(async (path, events) => {
    appendFileSync(path, line());
    await vi.waitFor(() => expect(events).toHaveLength(1), 30_000);
    truncateSync(path);
  });
  expect(faultOf(emptied)).toContain("emptied or removed");
  const replaced = await eventsOf((path) => {
    writeFileSync(`${path}.decoy`, line());
    rmSync(path);
    symlinkSync(`${path}.decoy`, path);
  });
  expect(replaced).toMatchObject([{ kind: "degradation", path_or_addr: "runtime_hooks_channel" }]);
});

test.for([
  ["https://me:p@ss@a.test:8/x@y?q=1#f", "https://a.test:8/x@y"],
  ["http://a.test?mail=me@b.test", "http://a.test"],
  ["http://a.test/x;jsessionid=1", "http://a.test/x"],
  ["me:secret@a.test", "a.test"],
])("%s is recorded as %s", ([url, bare]) => expect(bareUrl(url)).toBe(bare));

test("the hooks go ahead of the user's own settings, once", () => {
  const setup = { folder: '/a "b', channel: "/c", refused: ["http"] };
  const added = hookVariables(setup, { NODE_OPTIONS: "-r x", PYTHONPATH: "src:" });
  expect(added).toEqual({
    SANDBOX_AUDIT_HOOKS: "http:/c",
    NODE_OPTIONS: '"--require=/a \\"b/node.cjs" -r x',
    PYTHONPATH: '/a "b/python:src:',
  });
  expect(hookVariables(setup, added)).toEqual(added);
  expect(hookVariables(setup, { PYTHONPATH: "" }).PYTHONPATH).toBe('/a "b/python');
});

test.for([
  ["-I x.py", "-I"],
  ["-uSc pass", "-S"],
  ["-W error -E", "-E"],
  ["-Wignore::ImportWarning x.py", undefined],
  ["-m pip install -I", undefined],
  ["x.py -I", undefined],
  ["- -I", undefined],
])("python %s is isolated by %s", ([words, option]) => {
  expect(isolatingOption(["python", ...words.split(" ")])).toBe(option);
});
