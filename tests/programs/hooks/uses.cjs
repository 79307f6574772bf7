// Prints what came of each use. The tests find a use's line by its name.
const { execSync } = require("node:child_process");
const vm = require("node:vm");
const { Worker } = require("node:worker_threads");

async function attempt(name, use) {
  try {
    console.log(name, await use());
  } catch (error) {
    console.log(name, error.code);
  }
}

const inWorker = (options) =>
  new Promise((resolve, reject) =>
    new Worker("./worker.cjs", options).on("message", resolve).on("error", reject),
  );
const shell = (command) => execSync(command, { encoding: "utf8" }).trim();
const kin = (example, code) => example.constructor(code);

(async (local) => {
  await attempt("direct-eval", () => eval("local + 1"));
  await attempt("indirect-eval", () => (0, eval)("typeof local"));
  await attempt("listed-eval", () => ({ intrinsic: eval }).intrinsic.name);
  await attempt("function", () => new Function("a", "return a * 2")(4));
  await attempt("async-function", () => kin(async () => {}, "return 5")());
  await attempt("generator", () => kin(function* () {}, "yield 6")().next().value);
  await attempt("async-generator", async () => (await kin(async function* () {}, "yield 7")().next()).value);
  await attempt("relative-import", async () => (await Function("return import('./seven.mjs')")()).default);
  await attempt("vm", () => vm.runInNewContext("1 + 1"));
  await attempt("subclass", () => new (class extends vm.Script {})("3").runInThisContext());
  await attempt("addon", () => require("./decoy.node"));
  await attempt("identity", () => attempt instanceof Function && (() => {}).constructor === Function);
  await attempt("module", async () => (await import("./module.mjs")).default);
  await attempt("worker", () => inWorker({}));
  await attempt("bare-worker", () => inWorker({ env: {}, execArgv: [] }));
  await attempt("child", () => shell(`env -i KEPT=yes ${process.execPath} child.cjs`));
  await attempt("preloaded", () => globalThis.preloaded);
  await attempt("repeats", () => Array.from({ length: 3000 }, () => new Function("")).length);
})(41);
