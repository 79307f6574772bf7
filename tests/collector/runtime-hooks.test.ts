import { expect, test } from "vitest";
import {
  capabilitiesOf,
  DENY_ALL,
  outcomesOf,
  placeOf,
  sandboxWithPrograms,
  usesOf,
} from "../support/hooked-jobs";
import { describeEachSetup, makeSandbox } from "../support/sandbox";
import { THOROUGH } from "../support/thorough";

const inNode = (name: string) => placeOf("uses.cjs", `"${name}"`);
const inPython = (name: string) => placeOf("uses.py", `attempt("${name}"`);
const kin = placeOf("uses.cjs", "const kin");

const NODE_OUTCOMES = {
  "direct-eval": "42",
  "indirect-eval": "undefined",
  function: "8",
  "async-function": "5",
  generator: "6",
  "async-generator": "7",
  "relative-import": "7",
  vm: "2",
  subclass: "3",
  addon: "ERR_DLOPEN_FAILED",
  module: "9",
  worker: "ran",
  "bare-worker": "ran",
  child: "yes",
  repeats: "3000",
};
const NODE_UNTOUCHED = { "listed-eval": "eval", identity: "true", preloaded: "true" };
const PYTHON_OUTCOMES = {
  exec: "None",
  eval: "2",
  compile: "made.py",
  timeit: "True",
  ctypes: "3",
  pythonapi: "4",
  extension: "ImportError",
  pool: "42",
  child: "8",
  repeats: "3000",
};
const PYTHON_UNTOUCHED = { own: "3", chained: "True" };

/** Where every use is denied, the first of a loop ends it. */
const expectedUses = (areDenied: boolean) => ({
  [`eval ${inNode("direct-eval")}`]: 1,
  [`eval ${inNode("indirect-eval")}`]: 1,
  [`Function ${inNode("function")}`]: 1,
  [`AsyncFunction ${kin}`]: 1,
  [`GeneratorFunction ${kin}`]: 1,
  [`AsyncGeneratorFunction ${kin}`]: 1,
  [`Function ${inNode("relative-import")}`]: 1,
  [`vm.runInNewContext ${inNode("vm")}`]: 1,
  [`vm.Script ${inNode("subclass")}`]: 1,
  [`decoy.node ${inNode("addon")}`]: 1,
  "vm.runInThisContext module.mjs:3": 1,
  "eval worker.cjs:1": 2,
  "eval child.cjs:2": 1,
  [`Function ${inNode("repeats")}`]: areDenied ? 1 : 3000,
  [`exec ${inPython("exec")}`]: 1,
  [`eval ${inPython("eval")}`]: 1,
  [`compile ${inPython("compile")}`]: 1,
  [`compile ${inPython("timeit")}`]: expect.any(Number),
  [`libm.so.6 ${inPython("ctypes")}`]: 1,
  [`(this process) ${inPython("pythonapi")}`]: 1,
  [`decoy.so ${inPython("extension")}`]: 1,
  [`eval ${placeOf("uses.py", "2 * 21")}`]: 1,
  "eval <string>:1": 1,
  [`eval ${inPython("repeats")}`]: areDenied ? 1 : 3000,
});

const all = (outcomes: object, outcome: string) =>
  Object.fromEntries(Object.keys(outcomes).map((name) => [name, outcome]));

/** Python runs in a virtual environment, and the user has a preload and a sitecustomize of their own. */
async function runUses(setup: object, policy: string, ...more: string[]) {
  const sandbox = sandboxWithPrograms(setup);
  sandbox.write("decoy.so", "Not a library.");
  sandbox.write("site/sitecustomize.py", "USERS_OWN = True");
  await sandbox.bare("python3 -m venv --without-pip venv");
  const own = ["--env", "NODE_OPTIONS=-r ./preload.cjs", "--env", "PYTHONPATH=site"];
  const flags = ["--runtime-hooks", ...sandbox.policy(policy), ...own, ...more];
  const run = await sandbox.run("node uses.cjs && echo = && venv/bin/python uses.py", { flags });
  expect(run.result).toMatchObject({ outcome: "completed", exit_code: 0, would_quarantine: false });
  const [node, python] = run.stdout.split("=").map(outcomesOf);
  return { ...run, node, python, capabilities: capabilitiesOf(run.events) };
}

describeEachSetup("runtime hooks", (setup) => {
  test("stop each denied use, and never the job", async () => {
    const run = await runUses(setup, `${DENY_ALL}\nquarantine_at: medium`);
    expect(run.node).toEqual({ ...all(NODE_OUTCOMES, "ERR_ACCESS_DENIED"), ...NODE_UNTOUCHED });
    expect(run.python).toEqual({ ...all(PYTHON_OUTCOMES, "denied"), ...PYTHON_UNTOUCHED });
    expect(usesOf(run.events)).toEqual(expectedUses(true));
    for (const event of run.capabilities) {
      expect(event).toMatchObject({ allowed: false, blocked: true, raw_detail: { self_reported: true } });
    }
    expect(run.result.degradations).toEqual([]);
    expect(run.events.filter(({ path_or_addr }) => /\/hooks\b/.test(path_or_addr))).toEqual([]);
  });
});

async function expectNothingChanged(policy: string, verdict: object, ...flags: string[]) {
  const run = await runUses({}, policy, ...flags);
  expect(run.node).toEqual({ ...NODE_OUTCOMES, ...NODE_UNTOUCHED });
  expect(run.python).toEqual({ ...PYTHON_OUTCOMES, ...PYTHON_UNTOUCHED });
  expect(usesOf(run.events)).toEqual(expectedUses(false));
  expect(run.capabilities.length).toBeLessThan(50);
  for (const event of run.capabilities) expect(event).toMatchObject(verdict);
}

test("a dry run reports every use, and changes the meaning of none", () =>
  expectNothingChanged(DENY_ALL, { allowed: false, blocked: false, severity: "medium" }, "--dry-run"));

if (THOROUGH) {
  test("so does a policy that allows them", () =>
    expectNothingChanged("", { allowed: true, severity: "info" }));
}

test("they work with no isolation, and a job outlives its channel", async () => {
  const sandbox = makeSandbox({ level: "off" });
  const uses = `node -p 'new Function("return 1")()'; python3 -c 'print(eval("2"))'`;
  const run = await sandbox.run(`${uses}; rm "\${SANDBOX_AUDIT_HOOKS#*:}"; ${uses}`, {
    flags: ["--runtime-hooks"],
  });
  expect(run.stdout).toBe("1\n2\n1\n2\n");
  expect(usesOf(run.events)).toEqual({ "Function [eval]:1": 1, "eval <string>:1": 1 });
  expect(run.result.degradations.map(({ id }) => id)).toContain("runtime_hooks_channel");
});

test("an interpreter that cannot take them still runs, and the run says so", async () => {
  const sandbox = makeSandbox();
  const permission = process.allowedNodeEnvironmentFlags.has("--permission") ? "" : "experimental-";
  const job = `python3 -I -c 'print(eval("1"))'; node --${permission}permission -p 2`;
  const run = await sandbox.run(job, { flags: ["--runtime-hooks", ...sandbox.policy(DENY_ALL)] });
  expect(run.stdout).toBe("1\n2\n");
  expect(run.result.degradations).toEqual([
    { id: "runtime_hooks_missed", message: expect.stringContaining("started with -I") },
  ]);
});

test("a policy that denies a capability says so when the run has no hooks", async () => {
  const sandbox = makeSandbox();
  const run = await sandbox.run("echo ran", { flags: ["--fail-closed", ...sandbox.policy(DENY_ALL)] });
  expect(run).toMatchObject({
    status: 125,
    stdout: "",
    result: { degradations: [{ id: "no_runtime_hooks" }] },
  });
  expect(run.stderr).toContain("denies http, native_code, dynamic_code");
});
