import { and, eq } from "drizzle-orm";
import type { PgUpdateSetSource } from "drizzle-orm/pg-core";
import type { Queryable } from "@/db/client";
import { reviews } from "@/db/schema";
import { STATEMENT_TIME } from "@/db/schema/columns";
import { uuidSchema } from "@/lib/events/fields";
import { AppError } from "../base/errors";
import { lockAnalysis } from "./analysis-lock";
import type { ReviewRow } from "./review";

export async function readReview(db: Queryable, id: string): Promise<ReviewRow> {
  const [row] = uuidSchema.safeParse(id).success
    ? await db.select().from(reviews).where(eq(reviews.id, id))
    : [];
  if (!row) throw new AppError("not_found", "There is no such review task.");
  return row;
}

/** Takes the lock of the task's analysis, as ingest does, and gives the task as it is under that lock. */
export async function lockReview(tx: Queryable, id: string): Promise<ReviewRow> {
  const { analysisId } = await readReview(tx, id);
  await lockAnalysis(tx, analysisId);
  return readReview(tx, id);
}

/** As `lockReview`, for a change that only an open task can take. The refusal says who decided. */
export async function lockOpenReview(tx: Queryable, id: string): Promise<ReviewRow> {
  const review = await lockReview(tx, id);
  if (review.status === "open") return review;
  const verdict = review.verdict?.replace("_", " ");
  throw new AppError(
    "conflict",
    `${review.decidedBy} has already decided the task of ${review.analysisId}: ${verdict}.`,
  );
}

export async function updateReview(
  tx: Queryable,
  { analysisId, id }: ReviewRow,
  changes: PgUpdateSetSource<typeof reviews>,
): Promise<ReviewRow> {
  await tx
    .update(reviews)
    .set({ ...changes, updatedAt: STATEMENT_TIME })
    .where(and(eq(reviews.analysisId, analysisId), eq(reviews.id, id)));
  return readReview(tx, id);
}
