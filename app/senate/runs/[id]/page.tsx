import { notFound } from "next/navigation";
import { type ReactNode, Suspense } from "react";
import { z } from "zod";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { CheckFindingList } from "@/components/events/check-findings";
import { formatCount } from "@/components/format";
import { eventsPath, runPath, withQuery } from "@/components/paths";
import { AwaitedRun } from "@/components/runs/awaited-run";
import { Findings } from "@/components/runs/findings";
import { LoadingRows } from "@/components/runs/loading-rows";
import { outcomeOf } from "@/components/runs/outcome";
import { RunFacts } from "@/components/runs/run-facts";
import { RunNotices } from "@/components/runs/run-notices";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { BadFilter } from "@/components/ui/bad-filter";
import { ButtonLink } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { PageHeader } from "@/components/ui/page-header";
import { TabLink } from "@/components/ui/tab-link";
import { TEXT_TONES } from "@/components/ui/tone";
import { AppError, describeIssues } from "@/lib/console/base/errors";
import { getReview } from "@/lib/console/reviews/get";
import { fileQuerySchema } from "@/lib/console/runs/files";
import { getRunOverview } from "@/lib/console/runs/overview";
import { uuidSchema } from "@/lib/events/fields";
import { VIEW_NAMES, VIEWS } from "./views";

const querySchema = fileQuerySchema.extend({ view: z.enum(VIEW_NAMES).default("processes") }).strict();

/** A refresh reads the run again, so a larger one is refreshed less often. */
const refreshIntervalMs = (events: number): number =>
  Math.min(2000 * Math.ceil((events + 1) / 10_000), 60_000);

export default async function RunPage({
  params,
  searchParams,
}: QueryProps & { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  const given = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(runPath(id), given));
  if (!uuidSchema.safeParse(id).success) notFound();
  const subtitle = (
    <>
      Run <Code>{id}</Code>
    </>
  );

  const overview = await attempt(() => getRunOverview(ctx, id));
  if (overview instanceof AppError) {
    if (overview.code !== "not_found") throw overview;
    return (
      <>
        <PageHeader title="Waiting">{subtitle}</PageHeader>
        <AwaitedRun />
      </>
    );
  }

  const { run } = overview;
  const review = run.review_id ? await getReview(ctx, run.review_id) : undefined;
  const { label, tone } = outcomeOf(run);
  const parsed = querySchema.safeParse(given);
  const { view, ...query } = parsed.data ?? querySchema.parse({});
  const { View } = VIEWS[view];

  return (
    <>
      <PageHeader
        title={<span className={tone === "info" ? undefined : TEXT_TONES[tone]}>{label}</span>}
        actions={
          <ButtonLink href={eventsPath({ analysis_id: run.analysis_id, run_id: run.id })} prefetch={false}>
            All events ({formatCount(run.event_count)})
          </ButtonLink>
        }
      >
        <span className="mr-2">{subtitle}</span> <Findings run={run} />
      </PageHeader>
      <RunNotices {...overview} review={review} />
      <RunFacts {...overview} />
      <CheckFindingList
        findings={overview.findings}
        home={run.home}
        allPath={eventsPath({ analysis_id: run.analysis_id, run_id: run.id, kind: "finding" })}
      />
      <nav
        aria-label="Views of the run"
        className="-mt-2 flex overflow-x-auto max-sm:flex-wrap max-sm:gap-x-2 max-sm:text-[13px] shadow-[inset_0_-1px_var(--color-line)] sm:gap-x-4"
      >
        {VIEW_NAMES.map((name) => (
          <TabLink
            key={name}
            href={withQuery(runPath(id), { view: name })}
            current={name === view}
            scroll={false}
          >
            {VIEWS[name].label}
          </TabLink>
        ))}
      </nav>
      {parsed.error ? (
        <BadFilter message={describeIssues(parsed.error)} resetPath={runPath(id)} />
      ) : (
        <Suspense key={view} fallback={<LoadingRows />}>
          <View ctx={ctx} query={query} {...overview} />
        </Suspense>
      )}
      {(run.status === "running" || run.missing_events > 0) && (
        <AutoRefresh intervalMs={refreshIntervalMs(run.event_count)} />
      )}
    </>
  );
}
