import Link from "next/link";
import { notFound } from "next/navigation";
import { type ReactNode, Suspense } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { RunList } from "@/app/senate/runs/run-list";
import { VerdictTable } from "@/components/analyses/verdict-table";
import { StatusBadge } from "@/components/events/analysis-name";
import {
  analysisIdIn,
  analysisPath,
  eventsPath,
  reviewPath,
  reviewsPath,
  suggestionPath,
  withQuery,
} from "@/components/paths";
import { QuarantineButton } from "@/components/reviews/quarantine-button";
import { LoadingRows } from "@/components/runs/loading-rows";
import { ButtonLink } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { PageHeader } from "@/components/ui/page-header";
import { Panel, Section } from "@/components/ui/panel";
import { Time } from "@/components/ui/time";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { listReviews } from "@/lib/console/reviews/list";
import { getAnalysis } from "@/lib/console/runs/analyses/get";
import { listRuns } from "@/lib/console/runs/list";

const VERDICTS_SHOWN = 10;

export default async function AnalysisPage({
  params,
  searchParams,
}: QueryProps & { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const id = analysisIdIn((await params).id);
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(analysisPath(id), query));
  const analysis = await attempt(() => getAnalysis(ctx, id));
  if (analysis instanceof AppError) notFound();

  const scope = { analysis_id: id };
  const [tasks, open, latest] = await Promise.all([
    listReviews(ctx, { ...scope, limit: VERDICTS_SHOWN }),
    listReviews(ctx, { ...scope, status: "open", limit: 1 }),
    listRuns(ctx, { ...scope, limit: 1 }),
  ]);
  const holding = open.reviews[0] ?? tasks.reviews.find(({ verdict }) => verdict === "confirmed");

  return (
    <>
      <PageHeader
        title={<Code>{id}</Code>}
        actions={
          <>
            <ButtonLink href={eventsPath(scope)} prefetch={false}>
              All events
            </ButtonLink>
            <ButtonLink href={suggestionPath(id)} prefetch={false}>
              Suggest a policy
            </ButtonLink>
            {analysis.status === "active" && hasRole(ctx.actor, "reviewer") && (
              <QuarantineButton analysisId={id} />
            )}
          </>
        }
      >
        <span className="mr-2">
          Analysis, first seen <Time iso={analysis.created_at} />
        </span>{" "}
        <StatusBadge status={analysis.status} />
      </PageHeader>
      {analysis.status !== "active" && (
        <Notice
          tone={analysis.status === "rejected" ? "critical" : "high"}
          title={
            analysis.status === "rejected"
              ? "A reviewer rejected this analysis. It cannot run unless that verdict is changed."
              : "This analysis cannot run until a reviewer releases it."
          }
          action={
            holding && (
              <ButtonLink href={reviewPath(holding.id)} prefetch={false}>
                Open the review
              </ButtonLink>
            )
          }
        />
      )}
      <Section
        title="Verdicts"
        aside={
          tasks.next_cursor && (
            <Link href={reviewsPath({ ...scope, status: "closed" })} prefetch={false} className="link">
              Older verdicts
            </Link>
          )
        }
      >
        {tasks.reviews.length > 0 ? (
          <VerdictTable reviews={tasks.reviews} home={latest.runs[0]?.home} />
        ) : (
          <Panel className="px-3 py-2.5 text-muted">
            This analysis has never been quarantined, so there is nothing to judge.
          </Panel>
        )}
      </Section>
      <Section title="Runs">
        <Suspense fallback={<LoadingRows />}>
          <RunList ctx={ctx} path={analysisPath(id)} query={query} scope={scope} />
        </Suspense>
      </Section>
    </>
  );
}
