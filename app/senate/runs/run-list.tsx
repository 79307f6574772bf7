import type { ReactNode } from "react";
import { attempt } from "@/app/page-support";
import type { Query } from "@/components/paths";
import { NoRuns } from "@/components/runs/no-runs";
import { RunTable } from "@/components/runs/run-table";
import { BadFilter } from "@/components/ui/bad-filter";
import { Pager } from "@/components/ui/pager";
import type { Context } from "@/lib/console/base/context";
import { AppError, parse } from "@/lib/console/base/errors";
import { listCheckedRuns, runQuerySchema } from "@/lib/console/runs/list";

const PAGE_SIZE = 50;

interface Props {
  ctx: Context;
  path: string;
  query: Query;
  /** Set on an analysis's own page. */
  scope?: { analysis_id: string };
}

export async function RunList({ ctx, path, query, scope }: Props): Promise<ReactNode> {
  const page = await attempt(() =>
    listCheckedRuns(
      ctx,
      parse(runQuerySchema.strict(), { limit: PAGE_SIZE, ...query, ...scope }, "bad_request"),
    ),
  );
  if (page instanceof AppError) return <BadFilter message={page.message} resetPath={path} />;
  return (
    <>
      {page.runs.length > 0 ? (
        <RunTable runs={page.runs} showAnalysis={!scope} />
      ) : (
        <NoRuns of="runs" filtered={Object.keys(query).length > 0} />
      )}
      <Pager path={path} query={query} nextCursor={page.next_cursor} />
    </>
  );
}
