import { type ReactNode, Suspense } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { EventExplorer } from "@/components/events/event-explorer";
import { EventsSkeleton } from "@/components/events/events-skeleton";
import { FilterBar } from "@/components/events/filter-bar";
import { FilterProvider } from "@/components/events/filter-state";
import { EVENTS_PATH, eventsPath, type Query } from "@/components/paths";
import { BadFilter } from "@/components/ui/bad-filter";
import { PageHeader } from "@/components/ui/page-header";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { readSnapshot } from "./snapshot";

async function Events({ ctx, query }: { ctx: Context; query: Query }): Promise<ReactNode> {
  const snapshot = await attempt(() => readSnapshot(ctx, query));
  if (snapshot instanceof AppError) return <BadFilter message={snapshot.message} resetPath={EVENTS_PATH} />;
  return <EventExplorer snapshot={snapshot} />;
}

export default async function EventsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", eventsPath(query));
  return (
    <FilterProvider>
      <PageHeader title="Events">Every file, network and process attempt, newest first.</PageHeader>
      <FilterBar />
      <Suspense fallback={<EventsSkeleton />}>
        <Events ctx={ctx} query={query} />
      </Suspense>
    </FilterProvider>
  );
}
