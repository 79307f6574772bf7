import { type ReactNode, Suspense } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { formatCount } from "@/components/format";
import { APPROVALS_PATH, type Query, REVIEWS_PATH, reviewsPath } from "@/components/paths";
import { Loading } from "@/components/reviews/loading";
import { NoReviews } from "@/components/reviews/no-reviews";
import { QueueKeys } from "@/components/reviews/queue-keys";
import { QueueList } from "@/components/reviews/queue-list";
import { ShortcutHelp } from "@/components/reviews/shortcuts";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { BadFilter } from "@/components/ui/bad-filter";
import { ButtonLink } from "@/components/ui/button";
import { FilterChip } from "@/components/ui/filter-chip";
import { PageHeader } from "@/components/ui/page-header";
import { Pager } from "@/components/ui/pager";
import { TabLink } from "@/components/ui/tab-link";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { reviewQuerySchema } from "@/lib/console/reviews/list";
import { getQueue } from "@/lib/console/reviews/queue";
import { MAX_PAGE_SIZE } from "@/lib/events/fields";
import { counted } from "@/lib/text/counted";
import { DecidedNotice } from "./decided-notice";

const pageQuerySchema = reviewQuerySchema.strict();

/** Each refresh judges the decided tasks again, and there may be a hundred. */
const REFRESH_AFTER_VERDICT_MS = 10_000;

const TABS = [
  { view: "open", label: "Open", query: {} },
  { view: "mine", label: "Mine", query: { assignee: "me" } },
  { view: "closed", label: "Closed", query: { status: "closed" } },
] as const;

async function renderQueue(ctx: Context, query: Query, refreshMs?: number): Promise<ReactNode> {
  const filters = parse(pageQuerySchema, query, "bad_request");
  const queue = await getQueue(ctx, filters);
  const { analysis_id, assignee, limit } = filters;
  const view = query.status === "closed" ? "closed" : assignee === "me" ? "mine" : "open";
  const chips = {
    analysis_id,
    assignee: view === "mine" ? undefined : assignee,
    verdict: filters.verdict,
    decided_since: filters.decided_since,
    updated_since: filters.updated_since,
  };
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-2 border-b">
        <nav aria-label="Task status" className="mr-auto -mb-px flex gap-4">
          {TABS.map((tab) => (
            <TabLink
              key={tab.view}
              href={reviewsPath({ analysis_id, ...tab.query })}
              current={tab.view === view}
            >
              {tab.label}{" "}
              <span className="rounded bg-ink/6 px-1.5 text-xs tabular-nums">
                {formatCount(queue.counts[tab.view])}
              </span>
            </TabLink>
          ))}
        </nav>
        {Object.entries(chips).map(
          ([name, value]) =>
            value && (
              <FilterChip
                key={name}
                name={name.replace("_id", "").replace("_", " ")}
                value={value}
                without={reviewsPath({ ...query, [name]: undefined, cursor: undefined })}
              />
            ),
        )}
      </div>
      <QueueKeys reviewerId={hasRole(ctx.actor, "reviewer") ? ctx.actor.id : undefined} />
      {queue.groups.length + queue.closed.length > 0 ? (
        <QueueList queue={queue} scope={view === "mine" ? { assignee: "me" } : {}} />
      ) : (
        <NoReviews
          view={view}
          hasClosed={queue.counts.closed > 0}
          judgedAnalysis={queue.counts.closed > 0 ? analysis_id : undefined}
        />
      )}
      {queue.more > 0 && (
        <p className="flex items-center justify-end gap-3 text-muted">
          {counted(queue.more, "more open task")}
          {limit < MAX_PAGE_SIZE && (
            <ButtonLink
              href={reviewsPath({ ...query, limit: String(Math.min(limit * 2, MAX_PAGE_SIZE)) })}
              prefetch={false}
              scroll={false}
            >
              Show more
            </ButtonLink>
          )}
        </p>
      )}
      <Pager path={REVIEWS_PATH} query={query} nextCursor={queue.next_cursor} />
      {view !== "closed" && <AutoRefresh intervalMs={refreshMs} />}
    </>
  );
}

async function QueueView({
  ctx,
  query,
  refreshMs,
}: {
  ctx: Context;
  query: Query;
  refreshMs?: number;
}): Promise<ReactNode> {
  const content = await attempt(() => renderQueue(ctx, query, refreshMs));
  return content instanceof AppError ? (
    <BadFilter message={content.message} resetPath={REVIEWS_PATH} />
  ) : (
    content
  );
}

export default async function ReviewsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const { decided, ...query } = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", reviewsPath(query));
  return (
    <>
      <PageHeader
        title="Reviews"
        actions={
          <>
            <ButtonLink href={APPROVALS_PATH} prefetch={false}>
              Approvals
            </ButtonLink>
            <ShortcutHelp />
          </>
        }
      >
        A quarantined analysis cannot run again until a reviewer releases it.
      </PageHeader>
      <Suspense fallback={<Loading what="the queue" />}>
        {typeof decided === "string" && (
          <DecidedNotice ctx={ctx} id={decided} scope={query.assignee === "me" ? { assignee: "me" } : {}} />
        )}
        <QueueView ctx={ctx} query={query} refreshMs={decided ? REFRESH_AFTER_VERDICT_MS : undefined} />
      </Suspense>
    </>
  );
}
