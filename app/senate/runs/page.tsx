import { Upload } from "lucide-react";
import { type ReactNode, Suspense } from "react";
import { pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { IMPORT_PATH, RUNS_PATH, withQuery } from "@/components/paths";
import { ListFilters } from "@/components/runs/list-filters";
import { LoadingRows } from "@/components/runs/loading-rows";
import { OUTCOMES } from "@/components/runs/outcome";
import { ButtonLink } from "@/components/ui/button";
import { FilterChip } from "@/components/ui/filter-chip";
import { PageHeader } from "@/components/ui/page-header";
import { hasRole } from "@/lib/console/base/roles";
import { RunList } from "./run-list";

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
      <PageHeader
        title="Runs"
        actions={
          hasRole(ctx.actor, "reviewer") && (
            <ButtonLink href={IMPORT_PATH} prefetch={false}>
              <Upload aria-hidden /> Import
            </ButtonLink>
          )
        }
      >
        Every audited job, newest first.
      </PageHeader>
      <ListFilters
        path={RUNS_PATH}
        query={query}
        searches={{ analysis_id: "Analysis id", host: "Host", label: "Label, as KEY=VALUE" }}
        statuses={STATUSES}
      >
        {(["since", "until"] as const).map(
          (name) =>
            query[name] && (
              <FilterChip
                key={name}
                name={name}
                value={String(query[name])}
                without={withQuery(RUNS_PATH, { ...query, [name]: undefined, cursor: undefined })}
              />
            ),
        )}
      </ListFilters>
      <Suspense fallback={<LoadingRows />}>
        <RunList ctx={ctx} path={RUNS_PATH} query={query} />
      </Suspense>
    </>
  );
}
