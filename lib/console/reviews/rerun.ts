import { z } from "zod";
import type { Queryable } from "@/db/client";
import { SCOPES } from "@/db/schema/values";
import { storedEventSchema } from "@/lib/events/stored";
import { SEVERITIES } from "@/lib/events/types";
import { EXCEPTION_RULE } from "@/lib/policy/exception";
import { narrowestAllowance, withExceptions } from "@/lib/policy/exceptions/allowance";
import { ifReadable, UNREADABLE_RUN } from "@/lib/policy/recorded/unreadable";
import { waitingExceptions } from "../records/active-exceptions";
import { allowanceSchema, scopesFor } from "../records/exception";
import { reviewSchema, type Review } from "../records/review";
import { causeKeyOf } from "./cause-key";
import { findBlockingEvents, type BlockingEvent, type ParsedPolicies } from "./rejudge";

const rerunCauseSchema = z.object({
  event: storedEventSchema,
  /** As a rerun would rate it. */
  severity: z.enum(SEVERITIES),
  policy: z.string().nullable(),
  home: z.string().nullable(),
  scratch: z.string().nullable(),
  /** The narrowest that would let it pass. */
  allowance: allowanceSchema.nullable(),
  /** Why there is none. */
  refusal: z.string().nullable(),
  scopes: z.array(z.enum(SCOPES)),
  /** A waiting exception that would let it pass. */
  proposed_id: z.guid().nullable(),
});
export type RerunCause = z.infer<typeof rerunCauseSchema>;

const rerunSchema = z.object({
  stopped_again: z.boolean(),
  /** Worst first. */
  causes: z.array(rerunCauseSchema),
  /** There are more causes than these, or more attempts than were judged. */
  has_more: z.boolean(),
});
export type Rerun = z.infer<typeof rerunSchema>;

/** `rerun` is null once the task is confirmed, since its analysis does not run again. */
export const reviewWithRerunSchema = reviewSchema.extend({ rerun: rerunSchema.nullable() });
export type ReviewWithRerun = z.infer<typeof reviewWithRerunSchema>;

const CAUSES_GIVEN = 10;

async function toCause(db: Queryable, blocking: BlockingEvent): Promise<RerunCause> {
  const { event, severity, run } = blocking;
  const facts = { event, severity, policy: run.policyName, home: run.home, scratch: run.scratch };
  const refused = (refusal: string): RerunCause => ({
    ...facts,
    allowance: null,
    refusal,
    scopes: [],
    proposed_id: null,
  });
  if ("unjudged" in blocking) return refused(blocking.unjudged);

  const { evaluator, whose } = blocking.rerunPolicy;
  const allowance = ifReadable(() => narrowestAllowance(blocking.attempt, evaluator));
  if (!allowance) return refused(UNREADABLE_RUN);
  if ("refusal" in allowance) return refused(allowance.refusal);
  const waiting = await waitingExceptions(db, whose);
  const hoped = waiting.length > 0 ? withExceptions(evaluator, waiting).judge(blocking.attempt) : undefined;
  const proposed = waiting.find(
    ({ id }) => hoped?.allowed && hoped.rule === EXCEPTION_RULE && hoped.entry === id,
  );
  return { ...facts, allowance, refusal: null, scopes: scopesFor(whose), proposed_id: proposed?.id ?? null };
}

async function foreseeRerun(db: Queryable, taskId: string, parsed?: ParsedPolicies): Promise<Rerun> {
  const { blockingEvents, complete } = await findBlockingEvents(db, taskId, parsed);
  const distinct = new Map<string, BlockingEvent>();
  for (const blocking of blockingEvents) {
    const key = `${causeKeyOf(blocking.event, blocking.run)} ${blocking.run.policyName}`;
    if (!distinct.has(key)) distinct.set(key, blocking);
  }
  const causes: RerunCause[] = [];
  for (const blocking of [...distinct.values()].slice(0, CAUSES_GIVEN))
    causes.push(await toCause(db, blocking));
  return { stopped_again: causes.length > 0, causes, has_more: !complete || distinct.size > CAUSES_GIVEN };
}

/** Adds what would stop a run that repeats the task's attempts. */
export async function withRerun(
  db: Queryable,
  task: Review,
  parsed?: ParsedPolicies,
): Promise<ReviewWithRerun> {
  return { ...task, rerun: task.verdict === "confirmed" ? null : await foreseeRerun(db, task.id, parsed) };
}

export async function withReruns(db: Queryable, tasks: Review[]): Promise<ReviewWithRerun[]> {
  const parsed: ParsedPolicies = new Map();
  const judged: ReviewWithRerun[] = [];
  for (const task of tasks) judged.push(await withRerun(db, task, parsed));
  return judged;
}
