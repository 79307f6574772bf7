import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

/** Node's own modules that take milliseconds to load, and that many runs use late or never. */
const SLOW_TO_LOAD = /^node:(child_process|crypto|dgram|dns|net|timers\/promises)$/;

function requireLazily(name: string): unknown {
  const load = (): Record<string | symbol, unknown> => module.require(name);
  let loaded: ReturnType<typeof load> | undefined;
  return SLOW_TO_LOAD.test(name) ? new Proxy({}, { get: (_, key) => (loaded ??= load())[key] }) : load();
}

/** A bundle is one function of `require` and its folder. */
export function bundleScript(file: string, cachedData?: Buffer): Script {
  const source = `(function (require, __dirname) {${readFileSync(file, "utf8")}\n})`;
  return new Script(source, { filename: file, cachedData });
}

/**
 * Bytecode is named after the Node that made it. V8 checks only its own version, which differently built Nodes
 * share, and bytecode from another build can crash it.
 */
export function bytecodeFile(bundle: string): string {
  return `${bundle}.${process.version}-${process.arch}-${statSync(process.execPath).size}.cache`;
}

function savedBytecode(bundle: string): Buffer | undefined {
  try {
    return readFileSync(bytecodeFile(bundle));
  } catch {
    return undefined;
  }
}

/**
 * Runs a bundle from the bytecode that the build saved beside it, which takes a third off a run's start-up.
 * Any other Node compiles the source.
 */
export function loadBundle(name: string): void {
  const file = join(__dirname, "bundles", `${name}.js`);
  bundleScript(file, savedBytecode(file)).runInThisContext()(requireLazily, __dirname);
}
