import type { Metadata } from "next";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { EventFilters } from "@/components/events/event-filters";
import { EventTable } from "@/components/events/event-table";
import { NoEvents } from "@/components/events/no-events";
import { SummaryFigures } from "@/components/events/summary-figures";
import { EVENTS_PATH, eventsPath, type Query } from "@/components/paths";
import { BadFilter } from "@/components/ui/bad-filter";
import { PageHeader } from "@/components/ui/page-header";
import { Pager } from "@/components/ui/pager";
import { listEvents } from "@/lib/audit/list-events";
import { summarise } from "@/lib/audit/summarise";
import type { Context } from "@/lib/context";
import { AppError, parse } from "@/lib/errors";
import { eventQuerySchema, summaryQuerySchema } from "@/lib/events/filters";

export const metadata: Metadata = { title: "Events" };

// A misspelt filter that was ignored would pass for a filtered list.
const pageQuerySchema = eventQuerySchema.strict();

async function renderEvents(ctx: Context, query: Query): Promise<ReactNode> {
  const filters = parse(pageQuerySchema, query, "bad_request");
  const scope = summaryQuerySchema.parse(filters);
  const [{ events, next_cursor }, summary] = await Promise.all([
    listEvents(ctx, filters),
    summarise(ctx, scope),
  ]);
  return (
    <>
      <SummaryFigures summary={summary} scope={scope} />
      {(filters.run_id || filters.label || filters.q) && (
        <p className="-mt-2 text-xs text-muted">
          These figures follow only the analysis, host, mode and time filters.
        </p>
      )}
      <EventFilters query={query} summary={summary} />
      {events.length > 0 ? (
        <EventTable events={events} />
      ) : (
        <NoEvents filtered={Object.keys(query).length > 0} />
      )}
      <Pager path={EVENTS_PATH} query={query} nextCursor={next_cursor} />
    </>
  );
}

export default async function EventsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", eventsPath(query));
  const content = await attempt(() => renderEvents(ctx, query));
  return (
    <>
      <PageHeader title="Events">Every file, network and process attempt, newest first.</PageHeader>
      {content instanceof AppError ? (
        <BadFilter message={content.message} resetPath={EVENTS_PATH} />
      ) : (
        content
      )}
    </>
  );
}
