import { DEFAULT_QUEUE_BYTES, type RunRequest } from "../cli/channel";
import type { RunFlags } from "../cli/run-flags";
import { COLLECTOR_SECRETS } from "../sandbox/view/environment";
import type { AuditedRunOptions, FlagOptions, HostOptions } from "./run-options";
import { ViolationStore } from "./violation-store";

interface Kind {
  expected: string;
  accepts(value: unknown): boolean;
  /** The value as its flag takes it. */
  spell?(value: unknown): unknown;
}

const isText = (value: unknown): value is string => typeof value === "string" && !value.includes("\0");
const has = (value: unknown, key: PropertyKey): boolean => Object(value)[key] !== undefined;
const pairsOf = (value: unknown): [string, unknown][] =>
  Object.entries(Object(value)).filter(([, each]) => each !== undefined);

const TEXT: Kind = { expected: "a string with no NUL", accepts: isText };
const PATHS: Kind = {
  expected: "an array of strings with no NUL",
  accepts: (value) => Array.isArray(value) && value.every(isText),
};
const SWITCH: Kind = { expected: "true or false", accepts: (value) => typeof value === "boolean" };
const COUNT: Kind = {
  expected: "a whole number from 0 to 2147483647",
  accepts: (value) => typeof value === "number" && Number.isInteger(value) && value >= 0 && value < 2 ** 31,
  spell: String,
};
const MILLISECONDS: Kind = { ...COUNT, spell: (value) => `${value}ms` };
const SIZE: Kind = {
  expected: 'a number of bytes, or a size such as "2G"',
  accepts: (value) => isText(value) || Number.isSafeInteger(value),
  spell: String,
};
const PAIRS: Kind = {
  expected: "an object of strings, with no NUL, and no = in a name",
  accepts: (value) =>
    typeof value === "object" &&
    value !== null &&
    !has(value, Symbol.iterator) &&
    pairsOf(value).every(([name, each]) => /^[^=\0]+$/.test(name) && isText(each)),
  spell: (value) => pairsOf(value).map(([name, each]) => `${name}=${each}`),
};
const POLICY: Kind = {
  expected: "a file, a name, or what parsePolicy gave",
  accepts: (value) => isText(value) || typeof Object(value).yaml === "string",
  spell: (value) => (isText(value) ? value : undefined),
};
const OUTPUT: Kind = {
  expected: '"capture", "inherit", "ignore" or a writable stream',
  accepts: (value) =>
    isText(value) ? ["capture", "inherit", "ignore"].includes(value) : has(value, "write"),
};

/** A new flag of `run` needs a line here, and its type in `FlagOptions`. The collector checks its value further. */
export const FLAG_OPTIONS: Record<keyof FlagOptions, Kind & { flag?: keyof RunFlags }> = {
  analysisId: TEXT,
  labels: { ...PAIRS, flag: "label" },
  policy: POLICY,
  scratch: TEXT,
  read: PATHS,
  write: PATHS,
  enforce: SWITCH,
  dryRun: SWITCH,
  failClosed: SWITCH,
  isolation: TEXT,
  image: TEXT,
  dockerfile: TEXT,
  keepContainer: SWITCH,
  memory: SIZE,
  cpu: TEXT,
  maxTasks: COUNT,
  timeoutMs: { ...MILLISECONDS, flag: "timeout" },
  env: PAIRS,
  captureOutput: SWITCH,
  verify: SWITCH,
  inspectOutput: SWITCH,
  snapshot: SWITCH,
  runtimeHooks: SWITCH,
  profile: TEXT,
  auditLog: TEXT,
  resultFile: { ...TEXT, flag: "result" },
  offline: SWITCH,
};

const HOST_OPTIONS: Record<keyof HostOptions, Kind> = {
  cwd: TEXT,
  collectorEnv: PAIRS,
  stdin: {
    expected: "a string, bytes, or a stream of them",
    accepts: (value) =>
      typeof value === "string" || value instanceof Uint8Array || has(value, Symbol.asyncIterator),
  },
  stdout: OUTPUT,
  stderr: OUTPUT,
  maxOutputBytes: COUNT,
  signal: { expected: "an AbortSignal", accepts: (value) => has(value, "aborted") },
  sinks: {
    expected: "an array of functions",
    accepts: (value) => Array.isArray(value) && value.every((sink) => typeof sink === "function"),
  },
  sinkTimeoutMs: COUNT,
  maxQueuedBytes: COUNT,
  violations: { expected: "a ViolationStore", accepts: (value) => value instanceof ViolationStore },
};

/** A misspelt option is an error, since ignoring it would run the job on looser terms than were meant. */
function checkOptions(options: AuditedRunOptions): void {
  if (typeof options !== "object" || options === null) throw new TypeError("The options must be an object.");
  const kinds = new Map(Object.entries({ ...FLAG_OPTIONS, ...HOST_OPTIONS }));
  for (const [name, value] of pairsOf(options)) {
    const kind = kinds.get(name);
    if (!kind) throw new TypeError(`"${name}" is not an option. Use ${[...kinds.keys()].join(", ")}.`);
    if (!kind.accepts(value)) throw new TypeError(`The option ${name} takes ${kind.expected}.`);
  }
}

/** Throws a `TypeError` for whatever is wrong in form. */
export function requestFor(command: readonly string[], options: AuditedRunOptions): RunRequest {
  if (!Array.isArray(command) || !command[0] || !command.every(isText)) {
    throw new TypeError('A command is an array of strings with no NUL, such as ["sh", "-c", "make test"].');
  }
  checkOptions(options);
  const { policy, env, collectorEnv = process.env, maxQueuedBytes = DEFAULT_QUEUE_BYTES } = options;
  const secret = COLLECTOR_SECRETS.find((name) => env?.[name] && env[name] === collectorEnv[name]);
  if (secret) throw new TypeError(`env.${secret} would give the job the collector's own token.`);

  const flags = Object.entries(FLAG_OPTIONS).flatMap(([name, { flag = name, spell }]) => {
    const value = options[name as keyof FlagOptions];
    return value === undefined ? [] : [[flag, spell ? spell(value) : value]];
  });
  return {
    type: "run",
    command: [...command],
    flags: Object.fromEntries(flags),
    policyYaml: typeof policy === "object" ? policy.yaml : undefined,
    nodeOptions: collectorEnv.NODE_OPTIONS,
    maxQueuedBytes,
  };
}
