import { type ReactNode, Suspense } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { FilterProvider } from "@/components/events/filter-state";
import { TimeRange } from "@/components/events/time-range";
import { type Query, ROLLOUT_PATH, withQuery } from "@/components/paths";
import { PolicySectionTabs } from "@/components/policies/section-tabs";
import { RolloutView } from "@/components/rollout/rollout-view";
import { ListFilters } from "@/components/runs/list-filters";
import { LoadingRows } from "@/components/runs/loading-rows";
import { BadFilter } from "@/components/ui/bad-filter";
import { PageHeader } from "@/components/ui/page-header";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { getRollout, rolloutQuerySchema } from "@/lib/console/reviews/rollout/get";

export default async function RolloutPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(ROLLOUT_PATH, query));
  return (
    <>
      <PageHeader title="Would have been quarantined">
        What enforcement would have done to dry runs.
      </PageHeader>
      <PolicySectionTabs current={ROLLOUT_PATH} />
      <ListFilters
        path={ROLLOUT_PATH}
        query={query}
        searches={{ policy: "Policy", host: "Host", label: "Label, as KEY=VALUE" }}
      >
        <div className="flex max-w-full">
          <FilterProvider>
            <TimeRange />
          </FilterProvider>
        </div>
      </ListFilters>
      <Suspense fallback={<LoadingRows />}>
        <Findings ctx={ctx} query={query} />
      </Suspense>
    </>
  );
}

async function Findings({ ctx, query }: { ctx: Context; query: Query }): Promise<ReactNode> {
  const rollout = await attempt(() =>
    getRollout(ctx, parse(rolloutQuerySchema.strict(), query, "bad_request")),
  );
  if (rollout instanceof AppError) return <BadFilter message={rollout.message} resetPath={ROLLOUT_PATH} />;
  return <RolloutView rollout={rollout} query={query} />;
}
