import type { Metadata } from "next";
import { type ReactNode, Suspense } from "react";
import { pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { RUNS_PATH, withQuery } from "@/components/paths";
import { ListFilters } from "@/components/runs/list-filters";
import { LoadingRows } from "@/components/runs/loading-rows";
import { OUTCOMES } from "@/components/runs/outcome";
import { PageHeader } from "@/components/ui/page-header";
import { RunList } from "./run-list";

export const metadata: Metadata = { title: "Runs" };

const STATUSES = [
  { value: "running", label: "Running" },
  ...Object.entries(OUTCOMES).map(([value, { label }]) => ({ value, label })),
  { value: "incomplete", label: "Incomplete" },
];

export default async function RunsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(RUNS_PATH, query));
  return (
    <>
      <PageHeader title="Runs">Every audited job, newest first.</PageHeader>
      <ListFilters
        path={RUNS_PATH}
        query={query}
        searches={{ analysis_id: "Analysis id", host: "Host" }}
        statuses={STATUSES}
      />
      <Suspense fallback={<LoadingRows />}>
        <RunList ctx={ctx} path={RUNS_PATH} query={query} />
      </Suspense>
    </>
  );
}
