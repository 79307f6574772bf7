import fs from "node:fs";
import vm from "node:vm";
import { callSite, type CallSite } from "./call-site";
import type { Reporter } from "./reporter";
import { beforeCalling, keepConstructor } from "./wrap";

const { readFileSync, statSync } = fs;

const VM_FUNCTIONS = [
  "Script",
  "createScript",
  "compileFunction",
  "runInContext",
  "runInNewContext",
  "runInThisContext",
  "SourceTextModule",
];
/** `eval(`, `(0, eval)(`, `eval?.(`, `eval.call(` and `globalThis["eval"](`, with any comment in between. */
const CALLED = /^eval(?:["'`]\])?(?:[\s)]|\/\*[^*]*\*\/)*(?:\(|\?\.\(|\.(?:call|apply|bind)\b)/;
const LOOK_AHEAD = 200;

type Use = (op: string, site?: CallSite) => void;

/**
 * Code from `Function` resolves `import()` against whichever script is on top of the stack, so no frame of
 * ours may be there. The traps are therefore getters that report, and then say that there is no trap.
 */
function hookFunctions(use: Use): void {
  const hook = (original: FunctionConstructor): FunctionConstructor => {
    const trap = { get: () => use(original.name) };
    const proxy = new Proxy(original, Object.defineProperties({}, { apply: trap, construct: trap }));
    keepConstructor(original, proxy);
    return proxy;
  };
  const kin = [async function () {}, function* () {}, async function* () {}].map(
    (example) => example.constructor as FunctionConstructor,
  );
  globalThis.Function = hook(Function);
  for (const original of kin) Object.setPrototypeOf(hook(original), Function);
}

/** Whether the `eval` at this place is called, and not only listed, as libraries of intrinsics do. In doubt, it is. */
function isCall({ file = "", line = 1, column = 1 }: CallSite): boolean {
  try {
    if (!file.startsWith("/") || !statSync(file).isFile()) return true;
    const lines = readFileSync(file, "utf8").split("\n");
    // V8 may give the start of the statement.
    const rest = lines
      .slice(line - 1)
      .join("\n")
      .slice(column - 1);
    const at = rest.search(/\beval\b/);
    return at === -1 || CALLED.test(rest.slice(at, at + LOOK_AHEAD));
  } catch {
    return true;
  }
}

/**
 * Only the real `eval` sees its caller's variables, so where it is allowed the real one is handed out, and
 * the look-up is what gets reported. Where it is denied, a stand-in reports the call itself.
 */
function hookEval(use: Use, isRefused: boolean): void {
  const real = globalThis.eval;
  const calls = new Map<string, boolean>();
  const refusing = new Proxy(real, {
    apply(target, _, [code]) {
      if (typeof code === "string") use("eval");
      return target(code);
    },
  });
  let current: unknown = isRefused ? refusing : real;
  Object.defineProperty(globalThis, "eval", {
    configurable: true,
    enumerable: false,
    set: (replacement) => (current = replacement),
    get() {
      if (current !== real) return current;
      const site = callSite();
      const place = `${site.line} ${site.column} ${site.file}`;
      if (!site.byRuntime && !calls.has(place)) calls.set(place, isCall(site));
      if (calls.get(place)) use("eval", site);
      return real;
    },
  });
}

export function hookDynamicCode(reporter: Reporter): void {
  const use: Use = (op, site = callSite()) => {
    if (!site.byRuntime) reporter.use("dynamic_code", op, op, site);
  };
  hookFunctions(use);
  hookEval(use, reporter.refuses("dynamic_code"));
  for (const name of VM_FUNCTIONS) beforeCalling(vm, name, () => use(`vm.${name}`));
}
