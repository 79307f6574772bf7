import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Attempt } from "@/lib/policy/attempt";
import { plainContext } from "@/lib/policy/context";
import type { PolicyDocument } from "@/lib/policy/document";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import type { PolicyException } from "@/lib/policy/exception";
import { resolvePolicy } from "@/lib/policy/resolve";
import type { Row } from "../report";
import { median, summarise } from "../statistics";
import { grouped, scaled, type Case } from "./case";

const FEW = 10;
const MANY = 10_000;
/** Each group is one rule of each of ten kinds. */
const RULES_PER_GROUP = 10;
const CONTEXT = plainContext("/home/u", "/home/u/job");

const addressOf = (n: number): string => `11.${n >> 8}.${n & 0xff}.0`;

/** Rules of one kind share their first components, which is the hard case for an index. */
function rulesOf(count: number): { document: PolicyDocument; exceptions: PolicyException[] } {
  const each = <T>(rule: (n: number) => T): T[] =>
    Array.from({ length: count / RULES_PER_GROUP }, (_, n) => rule(n));
  const document: PolicyDocument = {
    version: 1,
    extends: "none",
    fs_reads: {
      allowed_prefixes: each((n) => `/srv/data/d${n}`),
      blocked_prefixes: each((n) => `/srv/keys/k${n}`),
    },
    fs_writes: { allowed_prefixes: each((n) => `./out/o${n}`), protected_paths: each((n) => `conf/*/c${n}`) },
    network: {
      allowed_domains: each((n) => `*.a${n}.example.test`),
      blocked_domains: each((n) => `b${n}.example.test`),
      allowed_addresses: each((n) => `${addressOf(n)}/${24 + (n % 9)}`),
    },
    severity_rules: { high: { paths: each((n) => `/srv/keys/k${n}`) } },
  };
  const exceptions = [
    ...each(
      (n) => ({ id: `r${n}`, kind: "read", target: `/srv/keys/k${n}/public`, expires_at: null }) as const,
    ),
    ...each((n) => ({ id: `h${n}`, kind: "host", target: `e${n}.example.test`, expires_at: null }) as const),
  ];
  return { document, exceptions };
}

/** Attempts that meet every kind of rule in group `n`, and some that meet none. */
function attemptsOn(n: number): Attempt[] {
  const read = (path: string): Attempt => ({ kind: "fs_read", op: "read", path, exists: true });
  const write = (path: string): Attempt => ({ kind: "fs_write", op: "write", path, exists: true });
  const connect = { kind: "net_connect", protocol: "tcp", port: 443 } as const;
  return [
    ...[`data/d${n}/table.csv`, `keys/k${n}/private`, `keys/k${n}/public`, "other/file"].map((path) =>
      read(`/srv/${path}`),
    ),
    ...[`out/o${n}/result`, `conf/a/c${n}`, "conf/a/free"].map((path) => write(`${CONTEXT.scratch}/${path}`)),
    ...[`www.a${n}`, `b${n}`, `e${n}`, "other"].map((name) => ({ ...connect, host: `${name}.example.test` })),
    ...[addressOf(n), "12.0.0.1"].map((address) => ({ ...connect, address })),
  ];
}

/** Gives a function that times one pass, in nanoseconds a verdict. The attempts are spread over all the rules. */
function timerFor(count: number, groups: number): () => { ns: number; allowed: number } {
  const { document, exceptions } = rulesOf(count);
  const evaluator = new Evaluator(resolvePolicy(document, exceptions), CONTEXT);
  const attempts = Array.from({ length: groups }, (_, n) =>
    attemptsOn((n * 7919) % (count / RULES_PER_GROUP)),
  ).flat();
  return () => {
    const began = performance.now();
    const allowed = attempts.reduce((sum, attempt) => sum + Number(evaluator.judge(attempt).allowed), 0);
    return { ns: ((performance.now() - began) * 1e6) / attempts.length, allowed };
  };
}

function ratioRow(title: string, [few, many]: [number[], number[]], unit: string, limit: number): Row {
  const ratio = median(many) / median(few);
  return {
    title,
    rounds: many.length,
    cells: { collector: summarise(many, unit, 0) },
    result: `${ratio.toFixed(2)} times the ${median(few).toFixed(0)} ${unit} under ${FEW} rules`,
    target: `at most ${limit}`,
    met: ratio <= limit,
  };
}

export const manyRules: Case = async (_rig, settings) => {
  const [few, many] = [timerFor(FEW, scaled(5000, settings)), timerFor(MANY, scaled(5000, settings))];
  // Also warms both up.
  if (few().allowed !== many().allowed) throw new Error("The two policies did not give the same verdicts.");
  const pairs = Array.from({ length: settings.rounds ?? 15 }, () => [few().ns, many().ns] as const);
  const figures: [number[], number[]] = [pairs.map(([ns]) => ns), pairs.map(([, ns]) => ns)];
  return ratioRow(`One verdict under ${grouped(MANY)} rules`, figures, "ns", 2);
};

/** A file holds no exceptions, so it takes a quarter more groups to make up the number. */
export const startupWithManyRules: Case = async (rig, { rounds = 5 }) => {
  const figures: [number[], number[]] = [[], []];
  const commands = [FEW, MANY * 1.25].map((count) => {
    const file = join(rig.folder, `rules-${count}.yaml`);
    writeFileSync(file, JSON.stringify({ ...rulesOf(count).document, extends: "default" }, null, 1));
    return rig.command("collector", ["true"], ["--policy", file]);
  });
  for (let round = 0; round < rounds; round++) {
    for (const [index, command] of commands.entries()) figures[index]?.push(await rig.time(command));
  }
  return ratioRow(`Start-up of \`true\` under ${grouped(MANY)} rules`, figures, "ms", 10);
};
