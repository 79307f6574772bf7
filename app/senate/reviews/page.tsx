import type { Metadata } from "next";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { type Query, REVIEWS_PATH, reviewsPath } from "@/components/paths";
import { Decision } from "@/components/reviews/decision";
import { NoReviews } from "@/components/reviews/no-reviews";
import { ReviewCard } from "@/components/reviews/review-card";
import { VerdictForm } from "@/components/reviews/verdict-form";
import { BadFilter } from "@/components/ui/bad-filter";
import { FilterChip } from "@/components/ui/filter-chip";
import { PageHeader } from "@/components/ui/page-header";
import { Pager } from "@/components/ui/pager";
import { TabLink } from "@/components/ui/tab-link";
import { hasRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { AppError, parse } from "@/lib/errors";
import { listReviews, reviewQuerySchema } from "@/lib/reviews/list";
import type { Review } from "@/lib/reviews/review";
import { getRun } from "@/lib/runs/get";
import { decideAction, reopenAction } from "./actions";
import { DecidedNotice } from "./decided-notice";

export const metadata: Metadata = { title: "Reviews" };

const DEFAULTS = { status: "open", limit: 20 };
const pageQuerySchema = reviewQuerySchema.strict();

async function Task({ ctx, review }: { ctx: Context; review: Review }): Promise<ReactNode> {
  const mayDecide = hasRole(ctx.actor, "reviewer");
  return (
    <ReviewCard review={review} run={await getRun(ctx, review.run_id)}>
      {review.status === "closed" ? (
        <Decision review={review} reopen={mayDecide ? reopenAction : undefined} />
      ) : mayDecide ? (
        <VerdictForm reviewId={review.id} decide={decideAction} />
      ) : (
        <p className="text-muted">Waiting for a verdict. Giving one needs the reviewer role.</p>
      )}
    </ReviewCard>
  );
}

async function renderQueue(ctx: Context, query: Query): Promise<ReactNode> {
  const filters = parse(pageQuerySchema, { ...DEFAULTS, ...query }, "bad_request");
  const { reviews, next_cursor } = await listReviews(ctx, filters);
  const { analysis_id } = filters;
  const closed = query.status === "closed";
  return (
    <>
      <div className="flex flex-wrap items-center justify-between gap-x-4 border-b">
        <nav aria-label="Task status" className="-mb-px flex gap-4">
          <TabLink href={reviewsPath({ analysis_id })} current={(query.status ?? "open") === "open"}>
            Open
          </TabLink>
          <TabLink href={reviewsPath({ analysis_id, status: "closed" })} current={closed}>
            Closed
          </TabLink>
        </nav>
        {analysis_id && (
          <FilterChip name="analysis" value={analysis_id} without={reviewsPath({ status: query.status })} />
        )}
      </div>
      {reviews.map((review) => (
        <Task key={review.id} ctx={ctx} review={review} />
      ))}
      {reviews.length === 0 && <NoReviews closed={closed} />}
      <Pager path={REVIEWS_PATH} query={query} nextCursor={next_cursor} />
    </>
  );
}

export default async function ReviewsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const { decided, ...query } = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", reviewsPath(query));
  const content = await attempt(() => renderQueue(ctx, query));
  return (
    <>
      <PageHeader title="Reviews">
        A quarantined analysis cannot run again until a reviewer releases it.
      </PageHeader>
      {typeof decided === "string" && <DecidedNotice ctx={ctx} id={decided} />}
      {content instanceof AppError ? (
        <BadFilter message={content.message} resetPath={REVIEWS_PATH} />
      ) : (
        content
      )}
    </>
  );
}
