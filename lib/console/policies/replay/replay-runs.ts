import { setImmediate as nextTurn } from "node:timers/promises";
import type { SQL } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { AppError } from "@/lib/console/base/errors";
import { Judges } from "@/lib/policy/recorded/judges";
import { Recent } from "@/lib/text/recent";
import {
  EVENTS_A_QUERY,
  readPolicyText,
  readRuns,
  readSlices,
  type Slice,
  type StoredRun,
} from "./read-stored";
import type { ReplayReport } from "./report";
import { RunReplay, type Trial } from "./run-replay";
import { exampleOf } from "./shown";
import { Tally } from "./tally";

const TEXTS_KEPT = 8;
const LONGEST_TURN_MS = 20;

export interface ReplayOptions {
  signal?: AbortSignal;
}

interface Plan extends ReplayOptions {
  which: SQL | undefined;
  /** Undefined when the run cannot be replayed without its own policy. */
  trialOf(run: StoredRun, own: Judges | undefined): Promise<Trial | undefined> | Trial | undefined;
}

/**
 * Replays runs, newest first. No transaction is held: between two short queries the embedded database's one
 * connection is free for ingest.
 */
export async function replayRuns(db: Queryable, { which, trialOf, signal }: Plan): Promise<ReplayReport> {
  const tally = new Tally();
  const texts = new Recent<Promise<Judges | undefined>>(TEXTS_KEPT);
  const breathe = pacer(signal);

  async function begin(run: StoredRun): Promise<RunReplay | undefined> {
    const own = await texts.get(run.policyDigest ?? "", async () =>
      Judges.ofRecorded((await readPolicyText(db, run)) ?? ""),
    );
    const trial = await trialOf(run, own);
    if (!trial) tally.unjudged("policy_unreadable", exampleOf(run));
    return trial && new RunReplay(run, trial, tally);
  }

  await breathe();
  for (let page = await readRuns(db, which); page.length > 0; page = await readRuns(db, which, page.at(-1))) {
    for (const slices of inOneQuery(page)) {
      const sliced = await readSlices(db, slices);
      for (const [index, { run }] of slices.entries()) {
        const replay = await begin(run);
        let events = sliced[index] ?? [];
        // The count was fixed when the run was read, so a job that is still running cannot keep this going.
        for (let left = run.eventCount; replay && events.length > 0;) {
          for (const event of events) replay.take(event);
          left -= events.length;
          if (left <= 0) break;
          await breathe();
          const next = { run, afterSeq: events.at(-1)?.seq ?? 0, size: Math.min(left, EVENTS_A_QUERY) };
          [events = []] = await readSlices(db, [next]);
        }
        replay?.finish();
        await breathe();
      }
    }
  }
  return tally.report();
}

/** Small runs share a query. A large one's first events fill one. */
function* inOneQuery(runs: StoredRun[]): Generator<Slice[]> {
  let slices: Slice[] = [];
  let total = 0;
  for (const run of runs) {
    const size = Math.min(run.eventCount, EVENTS_A_QUERY);
    if (total + size > EVENTS_A_QUERY) {
      yield slices;
      [slices, total] = [[], 0];
    }
    slices.push({ run, afterSeq: 0, size });
    total += size;
  }
  yield slices;
}

/** Lets other requests in, and ends the replay once nobody waits for it. */
function pacer(signal: AbortSignal | undefined): () => Promise<void> {
  let turnEndsAt = 0;
  return async () => {
    if (performance.now() > turnEndsAt) {
      await nextTurn();
      turnEndsAt = performance.now() + LONGEST_TURN_MS;
    }
    if (signal?.aborted)
      throw new AppError("bad_request", "The replay was stopped, because its request was cancelled.");
  };
}
