// zod/mini, because `run` loads this at start-up and a bundler can drop what is unused.
import * as z from "zod/mini";
import { CAPABILITY_SETTINGS } from "@/lib/events/capabilities";
import { RUN_MODES } from "@/lib/events/types";
import { likelyWord } from "@/lib/text/spelling";
import { AGENT_NAMES, ASK_KINDS, NETWORK_MODES, PRESET_NAMES, type PolicyDocument } from "../document";
import { READ_GROUPS } from "../read-groups";
import { DENIAL_SEVERITIES } from "../resolve";
import { quoted } from "./error";
import {
  normalCredentialHost,
  normalCredentialName,
  normalRequestRule,
  normalTimeout,
} from "./request-values";
import { normalCodeName, normalPattern } from "./scan-values";
import {
  BadValue,
  normalAddressRule,
  normalDomain,
  normalHostPattern,
  normalInteger,
  normalLabel,
  normalPathPattern,
  normalProgram,
  normalProtectedPath,
  normalSocketPath,
  normalVariablePattern,
} from "./values";

type Schema<T> = z.ZodMiniType<T>;

/** Reads one written value into its normal form, which `output` describes. */
function value<T>(output: Schema<T>, normalise: (text: string) => unknown): Schema<T> {
  const read = z.transform((input: unknown, payload) => {
    const refuse = (message: string): void => void payload.issues.push({ code: "custom", input, message });
    if (input === undefined) return refuse("is missing.");
    if (typeof input === "object") return refuse(`must be one value, not ${shapeOf(input)}.`);
    const text = String(input).trim();
    try {
      if (text === "") throw new BadValue("is empty.");
      if (/(?! )[\p{C}\p{Z}]/u.test(text)) throw new BadValue("has a line break or an invisible character.");
      if (/^[‘’“”]|[‘’“”]$/.test(text)) throw new BadValue("has curly quotes. Use straight ones.");
      return normalise(text);
    } catch (error) {
      if (!(error instanceof BadValue)) throw error;
      return refuse(`${quoted(text)} ${error.message}`);
    }
  });
  return z.pipe(read, output);
}

function shapeOf(input: unknown): string {
  if (Array.isArray(input)) return "a list";
  return typeof input === "object" ? "keys with values" : quoted(String(input));
}

/** One value stands for a list of one. */
function list<T>(item: Schema<T>): Schema<T[]> {
  const wrap = z.transform((input: unknown): unknown => (Array.isArray(input) ? input : [input]));
  return z.pipe(wrap, z.array(item));
}

function choice<const T extends string>(words: readonly T[]): Schema<T> {
  return value(z.enum(words), (text) => {
    const word = words.find((known) => known === text.toLowerCase());
    if (word) return word;
    const likely = likelyWord(text, words);
    throw new BadValue(`is not one of ${words.join(", ")}.${likely ? ` Did you mean "${likely}"?` : ""}`);
  });
}

function integer(least: number, most: number): Schema<number> {
  return value(z.int().check(z.gte(least), z.lte(most)), (text) => normalInteger(text, least, most));
}

type Section<Shape extends Record<string, Schema<unknown>>> = z.ZodMiniObject<
  { [Key in keyof Shape]: z.ZodMiniOptional<Shape[Key]> },
  z.core.$strict
>;

function section<Shape extends Record<string, Schema<unknown>>>(shape: Shape): Section<Shape> {
  const optional = Object.entries(shape).map(([key, schema]) => [key, z.optional(schema)]);
  const error = ({ input }: { input?: unknown }): string =>
    `must hold keys such as ${Object.keys(shape)[0]}, not ${shapeOf(input)}.`;
  return z.strictObject(Object.fromEntries(optional), { error }) as Section<Shape>;
}

const version = value(z.literal(1), (text) => {
  if (/^1(?:\.0+)?$/.test(text)) return 1;
  throw new BadValue("is not a version that this release reads. Write version: 1.");
});
const truth = value(z.boolean(), (text) => {
  if (/^(true|yes|on|false|no|off)$/i.test(text)) return /^(true|yes|on)$/i.test(text);
  throw new BadValue("is not true or false.");
});
const paths = list(value(z.string(), normalPathPattern));
const domains = list(value(z.string(), normalDomain));
const addresses = list(value(z.string(), normalAddressRule));
const codeNames = list(value(z.string(), normalCodeName));
const limit = integer(1, 1_000_000);
const capability = choice(CAPABILITY_SETTINGS);
const requestRules = list(value(z.string(), normalRequestRule));
const credential = z.strictObject(
  {
    env: value(z.string(), normalCredentialName),
    hosts: list(value(z.string(), normalCredentialHost)).check(z.minLength(1, "needs at least one host.")),
  },
  { error: ({ input }) => `must hold env and hosts, not ${shapeOf(input)}.` },
);
const severityRule = section({ paths, domains });
const rolloutGroup = section({
  hosts: list(value(z.string(), normalHostPattern)),
  labels: list(value(z.string(), normalLabel)),
});

/** Its output side is the normal form, so `z.toJSONSchema(policySchema)` describes a clean policy. */
export const policySchema = z.strictObject({
  version,
  ...section({
    extends: choice([...PRESET_NAMES, "none"]),
    fs_reads: section({
      allowed_groups: list(choice(READ_GROUPS)),
      allowed_prefixes: paths,
      blocked_prefixes: paths,
      quiet_prefixes: paths,
    }),
    fs_writes: section({
      allowed_prefixes: paths,
      blocked_prefixes: paths,
      protected_paths: list(value(z.string(), normalProtectedPath)),
    }),
    network: section({
      mode: choice(NETWORK_MODES),
      allowed_domains: domains,
      blocked_domains: domains,
      allowed_addresses: addresses,
      blocked_addresses: addresses,
      allowed_ports: list(integer(1, 65535)),
      allowed_unix_sockets: list(value(z.string(), normalSocketPath)),
      allowed_listeners: addresses,
      requests: section({ allow: requestRules, deny: requestRules }),
    }),
    credentials: list(credential),
    approvals: section({ ask: list(choice(ASK_KINDS)), timeout: value(z.string(), normalTimeout) }),
    processes: section({ blocked_programs: list(value(z.string(), normalProgram)) }),
    process_limits: section({ max_depth: limit, max_fanout: limit }),
    capabilities: section({ http: capability, native_code: capability, dynamic_code: capability }),
    environment: section({
      home: choice(["private", "real"]),
      pass: list(value(z.string(), normalVariablePattern)),
      agent: choice([...AGENT_NAMES, "none"]),
    }),
    records: section({ entry_script: truth }),
    scan: section({
      blocked_modules: codeNames,
      blocked_functions: codeNames,
      blocked_patterns: list(value(z.string(), normalPattern)),
      allowed_paths: paths,
    }),
    severity_rules: section({
      low: severityRule,
      medium: severityRule,
      high: severityRule,
      critical: severityRule,
    }),
    quarantine_at: choice(DENIAL_SEVERITIES),
    rollout: section({ mode: choice(RUN_MODES), enforce: rolloutGroup, dry_run: rolloutGroup }),
  }).shape,
}) satisfies Schema<PolicyDocument>;

/** The path of every key that a policy can have. */
export function knownKeys(schema: z.core.$ZodType = policySchema, above: string[] = []): string[][] {
  const inner = schema instanceof z.ZodMiniOptional ? schema.def.innerType : schema;
  if (inner instanceof z.ZodMiniPipe) return knownKeys(inner.def.out, above);
  if (inner instanceof z.ZodMiniArray) return knownKeys(inner.def.element, above);
  if (!(inner instanceof z.ZodMiniObject)) return [];
  return Object.entries<z.core.$ZodType>(inner.shape).flatMap(([key, child]) => {
    const path = [...above, key];
    return [path, ...knownKeys(child, path)];
  });
}
