import { eq, type SQL } from "drizzle-orm";
import { runs } from "@/db/schema";
import { contextOfRun } from "@/lib/policy/recorded/recorded";
import { Learner, type Suggestion } from "@/lib/policy/suggest/learn";
import type { Context } from "../base/context";
import { requireRole } from "../base/roles";
import { getAnalysis } from "../runs/analyses/get";
import { getRun } from "../runs/get";
import { EVENTS_A_QUERY, readRuns, readSlices } from "./replay/read-stored";
import type { SuggestionQuery } from "./suggestion";

const MAX_RUNS = 20;
const MAX_EVENTS = 500_000;

/** The least policy that lets an analysis's newest runs pass, or one run. */
export async function suggestPolicy(
  ctx: Context,
  from: { analysisId: string } | { runId: string },
  { grant = [] }: SuggestionQuery = {},
): Promise<Suggestion> {
  requireRole(ctx.actor, "reader");
  const which: SQL =
    "runId" in from
      ? eq(runs.id, (await getRun(ctx, from.runId)).id)
      : eq(runs.analysisId, (await getAnalysis(ctx, from.analysisId)).id);
  const found = (await readRuns(ctx.db, which)).filter(({ outcome }) => outcome !== "refused");

  const learner = new Learner([grant].flat());
  if (found.length > MAX_RUNS) learner.note(`Only the newest ${MAX_RUNS} runs were read.`);
  let room = MAX_EVENTS;
  for (const run of found.slice(0, MAX_RUNS)) {
    if (!run.finishedAt || run.eventCount < (run.lastSeq ?? 0)) {
      learner.note("A run has not finished, or some of its events have not arrived.");
    }
    const observe = learner.startRun(contextOfRun(run));
    for (let afterSeq: number | undefined = 0; afterSeq !== undefined && room > 0;) {
      const [events = []] = await readSlices(ctx.db, [{ run, afterSeq, size: EVENTS_A_QUERY }]);
      events.forEach(observe);
      room -= events.length;
      afterSeq = events[EVENTS_A_QUERY - 1]?.seq;
    }
    if (room > 0) continue;
    learner.note(`Reading stopped after ${MAX_EVENTS.toLocaleString("en")} events.`);
    break;
  }
  return learner.suggest();
}
