import type { KeyObject } from "node:crypto";
import { and, eq, inArray, or } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { actions, reviews } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import type { SealKeys } from "@/lib/console/base/seal-keys";
import { toReview } from "@/lib/console/records/review";
import type { RunRow } from "@/lib/console/records/run";
import { ProfileBuilder } from "@/lib/evidence/build-profile";
import { BUNDLE_FORMAT, BUNDLE_VERSION, EXPORT_TYPE, exportDigest } from "@/lib/evidence/bundle";
import { publicPem, signed } from "@/lib/evidence/signing";
import { readRunRow, readSeal } from "./rows";
import { readEvents, readRecord } from "./sealed-run";

const line = (value: object): string => `${JSON.stringify(value)}\n`;

/** The text of a run's bundle, in pieces. A broken seal is exported too, so that others can see that it is. */
export async function exportBundle(
  ctx: Context,
  id: string,
  keys: SealKeys,
): Promise<AsyncGenerator<string>> {
  requireRole(ctx.actor, "reader");
  const run = await readRunRow(ctx.db, id);
  const stored = await readSeal(ctx.db, run, keys);
  if (!keys.signing) throw new AppError("conflict", "The console has no key to sign a bundle with.");
  if (stored.state === "none" || stored.state === "due") {
    throw new AppError("conflict", `The run ${stored.state === "due" ? "is about to be" : "is not"} sealed.`);
  }
  const head = {
    format: BUNDLE_FORMAT,
    version: BUNDLE_VERSION,
    public_keys: keys.trusted.map(publicPem).join(""),
    seal: stored.signed,
    run: await readRecord(ctx.db, run),
  };

  async function* pieces(key: KeyObject): AsyncGenerator<string> {
    yield line(head);
    const builder = new ProfileBuilder(head.run);
    // Count from sealed data only, so that editing another row cannot make a run look complete.
    let [stored, lastSeq] = [0, head.run.last_seq ?? 0];
    for await (const page of readEvents(ctx.db, run)) {
      for (const event of page) builder.add(event);
      stored += page.length;
      lastSeq = Math.max(lastSeq, page.at(-1)?.seq ?? 0);
      yield page.map(line).join("");
    }
    const tail = {
      profile: builder.build(head.run, stored === lastSeq),
      verdicts: await readVerdicts(ctx.db, run),
    };
    const statement = {
      type: EXPORT_TYPE,
      exported_at: new Date().toISOString(),
      sha256: exportDigest(head, tail),
    };
    yield line({ ...tail, export: signed(statement, key) });
  }
  return pieces(keys.signing);
}

/** The tasks that cover the run, each with all that was done to it. */
async function readVerdicts(db: Queryable, { analysisId, id, reviewId }: RunRow): Promise<object[]> {
  const covers = or(eq(reviews.runId, id), reviewId ? eq(reviews.id, reviewId) : undefined);
  const tasks = await db
    .select()
    .from(reviews)
    .where(and(eq(reviews.analysisId, analysisId), covers))
    .orderBy(reviews.createdAt);
  const done = await db
    .select()
    .from(actions)
    .where(
      and(
        eq(actions.analysisId, analysisId),
        inArray(
          actions.subjectId,
          tasks.map((task) => task.id),
        ),
      ),
    )
    .orderBy(actions.id);
  return tasks.map((task) => ({
    ...toReview(task),
    history: done
      .filter(({ subjectId }) => subjectId === task.id)
      .map(({ action, actorName, detail, createdAt }) => ({
        action,
        by: actorName,
        at: createdAt.toISOString(),
        detail,
      })),
  }));
}
