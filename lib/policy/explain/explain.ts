import type { Severity } from "@/lib/events/types";
import { visible } from "@/lib/text/visible";
import type { Attempt, Decision } from "../attempt";
import { realPathsOf, type RunContext } from "../context";
import { Evaluator } from "../engine/evaluator";
import { UNLISTED_READ_RULE, UNLISTED_WRITE_RULE } from "../engine/file-rules";
import { EXCEPTION_RULE, type PolicyException } from "../exception";
import { coversHost, readRequestRule } from "../host-rules";
import { hostAndPort } from "../hosts";
import { describeOrigin, WrittenPolicy, type WrittenOrigin } from "../parse/written-policy";
import { resolvePolicy } from "../resolve";
import { attemptsFor, type AskedAction, type Question } from "./question";

export { parseQuestion, PATH_ACTIONS, QuestionError } from "./question";
export type { PathAction, Question } from "./question";

/** `nowhere`: it is denied because no entry allows it. */
export type Origin = WrittenOrigin | { in: "built-in" | "exception" | "nowhere" };

export interface CitedRule {
  rule: string;
  entry?: string;
  /** For a read group: why the path is part of it. */
  why?: string;
  origin: Origin;
}

export interface Explanation extends CitedRule {
  action: AskedAction;
  /** The absolute path, the socket, or `host:port`. */
  target: string;
  allowed: boolean;
  severity: Severity;
  quarantines: boolean;
  /** The severity rule that rated a denial, if one did. */
  rating?: CitedRule;
  /** The attempt would wait for a reviewer, who could allow it. */
  asks?: boolean;
  /** All of the above in words, safe to show. */
  sentence: string;
}

const BUILT_IN_RULES: Record<string, string> = {
  "--read": "the run was given it with --read",
  "--write": "the run was given it with --write",
  scratch: "it is in the scratch folder",
  private_folder: "it is in the job's own HOME or temporary folders",
  saving: "it is named like the temporary file through which a writable file is saved",
  own_memory: "it is the memory of one of the job's own processes",
  other_jobs: "it is in another job's temporary folder, which no policy can allow",
  root_only: "no user but root could read it",
  common_device: "every job may use this device",
  stdio: "it is one of the job's own standard streams",
  devices: "a device needs a prefix of its own, and / does not cover it",
  other_processes: "it belongs to a process outside the job",
  other_programs_files: "it belongs to a program outside the job",
  "collector.secrets": "it holds the collector's token or data, which no policy can allow",
  "collector.records": "it is the run's policy or one of its records, which no policy can make writable",
  "collector.console": "it is the console, which no policy can allow",
  "fs_writes.protected_paths": "a protected path, or git's configuration, leads to it",
  "network.requests": "no rule in network.requests denies it",
  protected_but_harmless: "it is a CI file, whose changes are recorded and named at the end of the run",
};

const GRANT_FLAGS: Record<string, string> = {
  [UNLISTED_READ_RULE]: "--read",
  [UNLISTED_WRITE_RULE]: "--write",
};

const DOING: Record<AskedAction, string> = {
  read: "Reading",
  write: "Writing",
  list: "Listing",
  exec: "Running",
  connect: "Connecting to",
};

/** One answer, or two for a path with no action: reading, then writing. Throws a `PolicyError`. */
export function explain(
  yaml: string | WrittenPolicy,
  question: Question,
  context: RunContext,
  exceptions: readonly PolicyException[] = [],
): Explanation[] {
  const written = typeof yaml === "string" ? new WrittenPolicy(yaml) : yaml;
  const evaluator = new Evaluator(resolvePolicy(written.document, exceptions), context);
  return attemptsFor(question, context).map(([asked, first]) => {
    const attempt = withRequest(first, question, evaluator);
    const decision = evaluator.judge(attempt);
    const { allowed, severity } = decision;
    const answer = {
      action: attempt.kind === "fs_read" && attempt.op === "list" ? "list" : asked,
      target: targetOf(attempt),
      allowed,
      severity,
      quarantines: !allowed && evaluator.quarantines(severity),
      ...decidingRule(decision, written, evaluator),
      rating: ratingRule(decision, attempt, written),
      ...(evaluator.askKind(attempt, decision) && { asks: true }),
    };
    const sentence = sentenceFor(answer, attempt, evaluator) + credentialsFor(attempt, decision, evaluator);
    return { ...answer, sentence: visible(sentence) };
  });
}

/** Once a connection is allowed, its request is judged, if the host has rules for requests. */
function withRequest(attempt: Attempt, question: Question, evaluator: Evaluator): Attempt {
  if (attempt.kind !== "net_connect" || attempt.protocol === "unix" || !("request" in question))
    return attempt;
  const isGoverned = evaluator.requests.governs(attempt.host ?? attempt.address ?? "", attempt.port);
  return isGoverned && evaluator.judge(attempt).allowed ? { ...attempt, request: question.request } : attempt;
}

function credentialsFor(attempt: Attempt, { allowed }: Decision, { policy }: Evaluator): string {
  if (!allowed || attempt.kind !== "net_connect" || attempt.protocol === "unix") return "";
  const applies = (entry: string): boolean =>
    coversHost(readRequestRule(entry), attempt.host ?? attempt.address ?? "", attempt.port);
  const names = policy.credentials.filter(({ hosts }) => hosts.some(applies)).map(({ env }) => env);
  return names.length > 0
    ? ` The proxy puts the real value of ${names.join(" and ")} into requests there.`
    : "";
}

function targetOf(attempt: Attempt): string {
  if ("path" in attempt) return attempt.path;
  return attempt.kind === "net_connect"
    ? hostAndPort(attempt.host ?? attempt.address ?? "", attempt.port)
    : "";
}

function decidingRule(decision: Decision, written: WrittenPolicy, { policy, context }: Evaluator): CitedRule {
  const { rule } = decision;
  let { entry } = decision;
  if (rule === EXCEPTION_RULE) return { rule, entry, origin: { in: "exception" } };
  if (entry === undefined) return { rule, origin: { in: rule.includes(".allow") ? "nowhere" : "built-in" } };
  // A socket's decision names its real path.
  if (rule === "network.allowed_unix_sockets" && !entry.startsWith("@")) {
    const real = entry;
    entry =
      policy.network.allowed_unix_sockets.find((path) => realPathsOf(path, context).includes(real)) ?? real;
  }
  const origin = written.originOf(rule, entry) ?? { in: "built-in" };
  return { rule, entry, ...(decision.why && { why: decision.why }), origin };
}

function ratingRule(decision: Decision, attempt: Attempt, written: WrittenPolicy): CitedRule | undefined {
  const { ratedBy: entry, severity } = decision;
  if (entry === undefined) return undefined;
  const rule = `severity_rules.${severity}.${"path" in attempt ? "paths" : "domains"}`;
  return { rule, entry, origin: written.originOf(rule, entry) ?? { in: "built-in" } };
}

function reasonFor({ rule, entry, why, origin }: CitedRule, { policy }: Evaluator): string {
  switch (origin.in) {
    case "file":
    case "preset":
      return ` by ${entry} in ${rule} (${describeOrigin(origin)})${why ? `, as ${why}` : ""}`;
    case "nowhere":
      return `: nothing in ${rule === UNLISTED_READ_RULE ? "fs_reads" : rule} allows it`;
    case "built-in":
      return `: ${BUILT_IN_RULES[rule] ?? `the rule is ${rule}`} (built in)`;
    case "exception": {
      const exception = policy.exceptions.find(({ id }) => id === entry);
      const expiry = exception?.expires_at ? `, until ${exception.expires_at}` : "";
      return ` by an approved exception for ${exception?.target}${expiry}`;
    }
  }
}

function sentenceFor(answer: Omit<Explanation, "sentence">, attempt: Attempt, evaluator: Evaluator): string {
  const { action, target, allowed, severity, rating, quarantines } = answer;
  const request = "request" in attempt ? attempt.request : undefined;
  const subject = request
    ? `The request ${request.methods[0]} ${target}${request.path}`
    : `${DOING[action]} ${target}`;
  const decision = `${subject} is ${allowed ? "allowed" : "denied"}${reasonFor(answer, evaluator)}.`;
  if (allowed) return decision;
  if (answer.asks)
    return `${decision} The job would wait up to ${evaluator.policy.approvals.timeout} for a reviewer to allow it.`;
  const isRoutine = severity === evaluator.noteSeverity;
  const why = rating ? reasonFor(rating, evaluator) : isRoutine ? ", as a routine probe" : "";
  const flag = GRANT_FLAGS[answer.rule];
  const remedy =
    flag && answer.origin.in === "nowhere" && !quarantines ? ` To allow it, run the job with ${flag}.` : "";
  const outcome = quarantines ? "would stop the job and quarantine its analysis" : "would not quarantine";
  return `${decision} It is rated ${severity}${why}, and ${outcome}.${remedy}`;
}
