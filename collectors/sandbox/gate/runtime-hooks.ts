import { existsSync, readFileSync } from "node:fs";
import { decodeBytes } from "@/collectors/linux/byte-strings";
import { setInitialVariables } from "@/collectors/linux/initial-stack";
import { orUndefined } from "@/lib/node/system/errors";
import type { FileAttempt } from "@/lib/policy/attempt";
import { isWithin, lastComponent } from "@/lib/text/path-map";
import { hookVariables, NODE_HOOK, preloadOption, PYTHON_FOLDER, type HookSetup } from "../hooks/protocol";
import type { Call } from "./call";

const NODE = /^node(js)?[\d.-]*$/;
const PYTHON = /^python[\d.]*[a-z]?$/;
const PYTHON_WITHOUT_AUDIT = /^python(2|3\.[0-7](?!\d))/;
const PERMISSION_MODEL = /^--(experimental-)?permission$/;

/** The hooks' use of their own files is not the job's doing, and gets no event. Undefined for anything else. */
export function answerForHooks(
  { folder, channel }: HookSetup,
  { kind, op, path }: FileAttempt,
): boolean | undefined {
  if (kind === "fs_read") return isWithin(path, folder) || undefined;
  // Python does without its cached bytecode.
  if (isWithin(path, `${folder}/${PYTHON_FOLDER}`) && /\/__pycache__|\.pyc$/.test(path)) return false;
  return (op === "write" && path === channel) || undefined;
}

/** The option, if any, with which Python reads neither PYTHONPATH nor a sitecustomize. */
export function isolatingOption(argv: readonly string[]): string | undefined {
  for (let index = 1; argv[index]?.match(/^-[^-]|^--./); index++) {
    const argument = argv[index] ?? "";
    if (argument.startsWith("--")) continue;
    const [, switches = "", valued, value] = /^-([^cmWX]*)([cmWX])?(.*)$/s.exec(argument) ?? [];
    const found = /[IES]/.exec(switches);
    if (found) return `-${found[0]}`;
    if (valued === "c" || valued === "m") return undefined;
    if (valued && !value) index++;
  }
  return undefined;
}

function readEnvironment(pid: number): string[] | undefined {
  const bytes = orUndefined(() => readFileSync(`/proc/${pid}/environ`));
  return bytes && decodeBytes(bytes).split("\0").slice(0, -1);
}

/** Why the hooks cannot work in this interpreter, if they cannot. */
function whyUnhooked({ process }: Call, { folder }: HookSetup, nodeOptions: string): string | undefined {
  const { pid, program, argv } = process;
  const name = lastComponent(program);
  if (!existsSync(`/proc/${pid}/root${folder}/${NODE_HOOK}`)) return "their code is out of its reach";
  if (NODE.test(name)) {
    const isRestricted = [...argv, ...nodeOptions.split(" ")].some((word) => PERMISSION_MODEL.test(word));
    return isRestricted ? "it uses Node's permission model" : undefined;
  }
  if (PYTHON_WITHOUT_AUDIT.test(name)) return "they need Python 3.8";
  const option = isolatingOption(argv);
  return option && `it was started with ${option}`;
}

/** `PYTHONPATH=src python3` and `env -i node` drop the hooks without meaning to, so they are put back at the exec. */
export function keepHooked(call: Call, setup: HookSetup): void {
  const { pid, program } = call.process;
  const name = lastComponent(program);
  const thread = call.gate.table.threads.get(pid);
  if (!thread || !(NODE.test(name) || PYTHON.test(name))) return;

  const current = readEnvironment(pid);
  const given = Object.fromEntries(current?.map((assignment) => assignment.split(/=(.*)/s, 2)) ?? []);
  const nodeOptions: string = given.NODE_OPTIONS ?? "";
  let whyNot = whyUnhooked(call, setup, nodeOptions);
  // Node would refuse to start with a preload that it cannot read.
  const wanted = whyNot
    ? { NODE_OPTIONS: nodeOptions.replace(preloadOption(setup.folder), "").trim() }
    : hookVariables(setup, given);
  const changes = Object.entries(wanted).filter(([variable, value]) => (given[variable] ?? "") !== value);
  if (changes.length > 0 && !(current && setInitialVariables(thread, current, Object.fromEntries(changes)))) {
    whyNot ??= "its environment could not be set";
  }
  if (!whyNot) return;
  const message = `${name} ran without the runtime hooks, because ${whyNot}. Its capabilities were neither enforced nor recorded.`;
  call.gate.recorder.degrade({ id: "runtime_hooks_missed", message });
}
