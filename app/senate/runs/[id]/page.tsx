import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { attempt, pageContext } from "@/app/page-support";
import { EventTable } from "@/components/events/event-table";
import { formatCount } from "@/components/format";
import { eventsPath, runPath } from "@/components/paths";
import { AwaitedRun } from "@/components/runs/awaited-run";
import { outcomeOf } from "@/components/runs/outcome";
import { ResourceFigures } from "@/components/runs/resource-figures";
import { RunFacts } from "@/components/runs/run-facts";
import { RunNotices } from "@/components/runs/run-notices";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { ButtonLink } from "@/components/ui/button";
import { Code } from "@/components/ui/code";
import { PageHeader } from "@/components/ui/page-header";
import { Section } from "@/components/ui/panel";
import { TEXT_TONES } from "@/components/ui/tone";
import { listEvents } from "@/lib/audit/list-events";
import type { Context } from "@/lib/context";
import { AppError } from "@/lib/errors";
import { uuidSchema } from "@/lib/events/fields";
import type { StoredEvent } from "@/lib/events/stored";
import { isAtLeast, SEVERITIES } from "@/lib/events/types";
import { getReview } from "@/lib/reviews/get";
import { getRun, type RunDetail } from "@/lib/runs/get";

export const metadata: Metadata = { title: "Run" };

const EVENTS_SHOWN = 25;

/** A task can cover several runs and a dry run has none, so its cause is not always this run's. */
async function worstViolation(ctx: Context, run: RunDetail): Promise<StoredEvent | undefined> {
  for (const severity of SEVERITIES.filter((level) => isAtLeast(level, run.quarantine_at)).reverse()) {
    const { events } = await listEvents(ctx, { analysis_id: run.analysis_id, run_id: run.id, severity });
    const first = events.findLast((event) => event.kind !== "degradation");
    if (first) return first;
  }
  return undefined;
}

export default async function RunPage({ params }: { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  const ctx = await pageContext("reader", runPath(id));
  if (!uuidSchema.safeParse(id).success) notFound();
  const subtitle = (
    <>
      Run <Code>{id}</Code>
    </>
  );

  const run = await attempt(() => getRun(ctx, id));
  if (run instanceof AppError) {
    if (run.code !== "not_found") throw run;
    return (
      <>
        <PageHeader title="Waiting">{subtitle}</PageHeader>
        <AwaitedRun />
      </>
    );
  }

  const scope = { analysis_id: run.analysis_id, run_id: run.id };
  const [latest, degradations, cause, review] = await Promise.all([
    listEvents(ctx, { ...scope, limit: EVENTS_SHOWN }),
    listEvents(ctx, { ...scope, kind: "degradation" }),
    worstViolation(ctx, run),
    run.review_id ? getReview(ctx, run.review_id) : undefined,
  ]);
  const { label, tone } = outcomeOf(run);
  const qualified =
    cause !== undefined || degradations.events.length > 0 || run.missing_events + run.rejected_events > 0;

  return (
    <>
      <PageHeader
        title={<span className={tone === "good" && qualified ? undefined : TEXT_TONES[tone]}>{label}</span>}
        actions={
          <ButtonLink href={eventsPath(scope)}>All events ({formatCount(run.event_count)})</ButtonLink>
        }
      >
        {subtitle}
      </PageHeader>
      <RunNotices run={run} cause={cause} review={review} degradations={degradations.events} />
      <RunFacts run={run} />
      {run.resources && <ResourceFigures resources={run.resources} />}
      {latest.events.length > 0 && (
        <Section title="Latest events">
          <EventTable events={latest.events} />
        </Section>
      )}
      {(run.status === "running" || run.missing_events > 0) && <AutoRefresh />}
    </>
  );
}
