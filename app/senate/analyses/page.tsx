import { type ReactNode, Suspense } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { AnalysisTable } from "@/components/analyses/analysis-table";
import { STATUS_LOOKS } from "@/components/events/analysis-name";
import { ANALYSES_PATH, type Query, withQuery } from "@/components/paths";
import { ListFilters } from "@/components/runs/list-filters";
import { LoadingRows } from "@/components/runs/loading-rows";
import { NoRuns } from "@/components/runs/no-runs";
import { BadFilter } from "@/components/ui/bad-filter";
import { PageHeader } from "@/components/ui/page-header";
import { Pager } from "@/components/ui/pager";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { analysisQuerySchema, listAnalyses } from "@/lib/console/runs/analyses/list";
import { listRecentRuns } from "@/lib/console/runs/analyses/recent-runs";

const PAGE_SIZE = 50;
const STATUSES = Object.entries(STATUS_LOOKS).map(([value, { label }]) => ({ value, label }));

async function AnalysisList({ ctx, query }: { ctx: Context; query: Query }): Promise<ReactNode> {
  const page = await attempt(() =>
    listAnalyses(ctx, parse(analysisQuerySchema.strict(), { limit: PAGE_SIZE, ...query }, "bad_request")),
  );
  if (page instanceof AppError) return <BadFilter message={page.message} resetPath={ANALYSES_PATH} />;
  const ids = page.analyses.map(({ id }) => id);
  return (
    <>
      {ids.length > 0 ? (
        <AnalysisTable analyses={page.analyses} recentRuns={await listRecentRuns(ctx, ids)} />
      ) : (
        <NoRuns of="analyses" filtered={Object.keys(query).length > 0} />
      )}
      <Pager path={ANALYSES_PATH} query={query} nextCursor={page.next_cursor} />
    </>
  );
}

export default async function AnalysesPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(ANALYSES_PATH, query));
  return (
    <>
      <PageHeader title="Analyses">
        An analysis is all the runs of one job. A quarantine holds all of them.
      </PageHeader>
      <ListFilters path={ANALYSES_PATH} query={query} searches={{ q: "Part of an id" }} statuses={STATUSES} />
      <Suspense fallback={<LoadingRows />}>
        <AnalysisList ctx={ctx} query={query} />
      </Suspense>
    </>
  );
}
