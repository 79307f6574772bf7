import { and, eq, ne } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, policyTexts, runCaptures } from "@/db/schema";
import type { StoredEvent } from "@/lib/events/stored";
import { isAtLeast, type Severity } from "@/lib/events/types";
import type { Attempt } from "@/lib/policy/attempt";
import type { PolicyDocument } from "@/lib/policy/document";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { GUARD_REFUSAL } from "@/lib/policy/exceptions/allowance";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { attemptOf, contextOfRun } from "@/lib/policy/recorded/recorded";
import { ifReadable, UNREADABLE_RUN } from "@/lib/policy/recorded/unreadable";
import { resolvePolicy } from "@/lib/policy/resolve";
import { versionFor } from "@/lib/policy/rollout";
import { currentPolicy } from "../policies/current";
import { activeExceptions, type Beneficiary } from "../records/active-exceptions";
import { DEFAULT_QUARANTINE_AT } from "../records/run";
import { inRuns, readCoveredRuns, type CoveredRun } from "./covered-runs";
import { readDistinct } from "./distinct-events";

/** The policy that a rerun would be under, with its active exceptions, in the recorded run's folders. */
export interface RerunPolicy {
  whose: Beneficiary;
  evaluator: Evaluator;
}

/** An attempt that would stop a rerun. One that cannot be judged again is taken to end as it did. */
export type BlockingEvent = { event: StoredEvent; run: CoveredRun; severity: Severity } & (
  { rerunPolicy: RerunPolicy; attempt: Attempt } | { unjudged: string }
);

/** Of each policy's distinct targets, the worst are judged. */
const MAX_JUDGED = 200;

/** Tasks that are decided together mostly share one policy, which may be large. */
export type ParsedPolicies = Map<string, PolicyDocument | undefined>;

function parseOnce(yaml: string, parsed: ParsedPolicies): PolicyDocument | undefined {
  if (!parsed.has(yaml))
    parsed.set(
      yaml,
      ifReadable(() => parsePolicy(yaml)),
    );
  return parsed.get(yaml);
}

async function readPolicyText(db: Queryable, run: CoveredRun, name: string): Promise<string> {
  const current = run.policySource === "file" ? undefined : await currentPolicy(db, name);
  if (current) return versionFor(current, run.labels ?? {}).yaml;
  const [recorded] = await db
    .select({ yaml: policyTexts.yaml })
    .from(policyTexts)
    .where(and(eq(policyTexts.analysisId, run.analysisId), eq(policyTexts.digest, run.policyDigest ?? "")));
  return recorded?.yaml ?? "";
}

/** Gives a sentence where the run cannot be judged again. */
async function readRerunPolicy(
  db: Queryable,
  run: CoveredRun,
  parsed: ParsedPolicies,
): Promise<RerunPolicy | string> {
  const { analysisId, policyName, home, scratch } = run;
  if (!policyName) return "The run did not record its policy.";
  const document = parseOnce(await readPolicyText(db, run, policyName), parsed);
  if (!document) return "The policy that the run recorded cannot be read.";

  const [capture] = await db
    .select({ facts: runCaptures.facts })
    .from(runCaptures)
    .where(and(eq(runCaptures.analysisId, analysisId), eq(runCaptures.runId, run.id)));
  const whose = { policy: policyName, source: run.policySource, analysisId };
  const policy = resolvePolicy(document, await activeExceptions(db, whose));
  const context = contextOfRun({ home, scratch, facts: capture?.facts });
  return ifReadable(() => ({ whose, evaluator: new Evaluator(policy, context) })) ?? UNREADABLE_RUN;
}

function blockingEventOf(
  event: StoredEvent,
  run: CoveredRun,
  rerunPolicy: RerunPolicy | string,
): BlockingEvent | undefined {
  const asRecorded = (unjudged: string, threshold: Severity): BlockingEvent | undefined =>
    isAtLeast(event.severity, threshold) ? { event, run, severity: event.severity, unjudged } : undefined;
  if (typeof rerunPolicy === "string")
    return asRecorded(rerunPolicy, run.quarantineAt ?? DEFAULT_QUARANTINE_AT);

  const { evaluator } = rerunPolicy;
  const threshold = evaluator.policy.quarantine_at;
  const attempt = attemptOf(event);
  // The evaluator knows the collector's own files only if the run recorded its facts.
  if (event.rule?.startsWith("collector.")) return asRecorded(GUARD_REFUSAL, threshold);
  if (!attempt) return asRecorded("No rule of a policy decides this event.", threshold);
  if ("path" in attempt && !run.home) return asRecorded("The run did not record its HOME.", threshold);
  const { allowed, severity } = evaluator.judge(attempt);
  return !allowed && evaluator.quarantines(severity)
    ? { event, run, severity, rerunPolicy, attempt }
    : undefined;
}

/** Judges a task's denied attempts again, the mild ones too: the policy may have been tightened since. */
export async function findBlockingEvents(
  db: Queryable,
  taskId: string,
  parsed: ParsedPolicies = new Map(),
): Promise<{ blockingEvents: BlockingEvent[]; complete: boolean }> {
  const byPolicy = new Map<string, CoveredRun[]>();
  for (const run of await readCoveredRuns(db, [taskId])) {
    const key = JSON.stringify([run.policyName, run.policySource === "file" && run.policyDigest]);
    if (run.mode === "enforce") byPolicy.set(key, [...(byPolicy.get(key) ?? []), run]);
  }

  const blockingEvents: BlockingEvent[] = [];
  let complete = true;
  for (const runs of byPolicy.values()) {
    const notable = and(inRuns(runs), ne(events.severity, "info"), ne(events.kind, "degradation"));
    const found = await readDistinct(db, notable, MAX_JUDGED + 1);
    complete &&= found.length <= MAX_JUDGED;
    for (const run of runs) {
      const own = found.slice(0, MAX_JUDGED).filter((event) => event.run_id === run.id);
      if (own.length === 0) continue;
      const rerunPolicy = await readRerunPolicy(db, run, parsed);
      const under = (basis: RerunPolicy | string): BlockingEvent[] =>
        own.flatMap((event) => blockingEventOf(event, run, basis) ?? []);
      blockingEvents.push(...(ifReadable(() => under(rerunPolicy)) ?? under(UNREADABLE_RUN)));
    }
  }
  blockingEvents.sort(
    (a, b) => Number(isAtLeast(b.severity, a.severity)) - Number(isAtLeast(a.severity, b.severity)),
  );
  return { blockingEvents, complete };
}
