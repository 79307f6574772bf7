import { and, eq, ne } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { events, runCaptures } from "@/db/schema";
import type { StoredEvent } from "@/lib/events/stored";
import { isAtLeast, type Severity } from "@/lib/events/types";
import type { Attempt } from "@/lib/policy/attempt";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { GUARD_REFUSAL } from "@/lib/policy/exceptions/allowance";
import { decideRerun } from "@/lib/policy/recorded/decide";
import { Judges } from "@/lib/policy/recorded/judges";
import { contextOfRun } from "@/lib/policy/recorded/recorded";
import { ifReadable, UNREADABLE_RUN } from "@/lib/policy/recorded/unreadable";
import { versionFor } from "@/lib/policy/rollout";
import { currentPolicy } from "../policies/current";
import { readPolicyText } from "../policies/replay/read-stored";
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

const WHY_UNJUDGED = {
  guard: GUARD_REFUSAL,
  no_rule: "No rule of a policy decides this event.",
  no_home: "The run did not record its HOME.",
};

/** How many distinct targets are judged for each policy, worst first. */
const MAX_JUDGED = 200;

/** Tasks that are decided together mostly share one policy, which may be large. */
export type ParsedPolicies = Map<string, Judges | undefined>;

/** If the run cannot be judged again, returns the reason as a sentence. */
export async function readRerunPolicy(
  db: Queryable,
  run: Omit<CoveredRun, "taskId">,
  parsed: ParsedPolicies = new Map(),
): Promise<RerunPolicy | string> {
  const { analysisId, policyName, home, scratch } = run;
  if (!policyName) return "The run did not record its policy.";
  const current = run.policySource === "file" ? undefined : await currentPolicy(db, policyName);
  const yaml = current ? versionFor(current, run.labels ?? {}).yaml : ((await readPolicyText(db, run)) ?? "");
  if (!parsed.has(yaml)) parsed.set(yaml, Judges.ofRecorded(yaml));
  const written = parsed.get(yaml)?.policy;
  if (!written) return "The policy that the run recorded cannot be read.";

  const [capture] = await db
    .select({ facts: runCaptures.facts })
    .from(runCaptures)
    .where(and(eq(runCaptures.analysisId, analysisId), eq(runCaptures.runId, run.id)));
  const whose = { policy: policyName, source: run.policySource, analysisId };
  const policy = { ...written, exceptions: await activeExceptions(db, whose) };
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
  const outcome = decideRerun(event, run, evaluator);
  if (typeof outcome === "string") return asRecorded(WHY_UNJUDGED[outcome], evaluator.policy.quarantine_at);
  const { allowed, severity } = outcome.decision;
  if (allowed || !evaluator.quarantines(severity)) return undefined;
  return { event, run, severity, rerunPolicy, attempt: outcome.attempt };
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
