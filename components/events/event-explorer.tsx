"use client";

import { clsx } from "clsx";
import { ArrowUp } from "lucide-react";
import { parseAsArrayOf, parseAsBoolean, parseAsString, useQueryState } from "nuqs";
import { type ReactNode, useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import { MAX_EVENTS_COUNTED } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { formatCount } from "../format";
import { Button } from "../ui/button";
import { Notice } from "../ui/notice";
import { EventList } from "./event-list";
import { EventStream, MAX_ARRIVALS } from "./event-stream";
import { Facets } from "./facets";
import { useFilters } from "./filter-state";
import { GroupTable } from "./group-table";
import { Histogram } from "./histogram";
import { ListToolbar } from "./list-toolbar";
import { NoEvents } from "./no-events";
import { SummaryFigures } from "./summary-figures";
import { DEFAULT_COLUMNS, NO_COLUMNS, type Snapshot } from "./view";

const COLUMNS = parseAsArrayOf(parseAsString).withDefault(DEFAULT_COLUMNS);
const LIVE = parseAsBoolean.withDefault(true);

/** Whether a new row would move something that a person is looking at. */
function isBeingRead(list: HTMLElement | null): boolean {
  if (!list) return false;
  const selection = getSelection();
  return (
    list.getBoundingClientRect().top < 0 ||
    // After a tap, a touch screen reports a hover for good.
    (matchMedia("(hover: hover)").matches && list.querySelector("tbody:hover") !== null) ||
    list.querySelector("tbody :focus-visible") !== null ||
    (selection?.type === "Range" && list.contains(selection.anchorNode)) ||
    document.querySelector("[role=dialog]") !== null
  );
}

function LowerBounds({ counts, groups }: { counts: boolean; groups: boolean }): ReactNode {
  if (!counts && !groups) return null;
  const newest = `only the newest ${formatCount(MAX_EVENTS_COUNTED)} matching events`;
  return (
    <Notice tone="info" title="Counts marked ≥ are lower bounds">
      {counts && `Under these filters, the figures and the chart cover ${newest}. `}
      {groups && `Groups cover ${newest} of each severity. `}
      Narrow the time range or the severity for exact counts.
    </Notice>
  );
}

export function EventExplorer({ snapshot }: { snapshot: Snapshot }): ReactNode {
  const { filters, change, loading } = useFilters();
  const [shownColumns, setShownColumns] = useQueryState("columns", COLUMNS);
  const [live, setLive] = useQueryState("live", LIVE);

  const stream = useMemo(() => new EventStream(snapshot), [snapshot]);
  const state = useSyncExternalStore(stream.subscribe, stream.getState, stream.getState);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => (live ? stream.follow(() => isBeingRead(list.current)) : undefined), [stream, live]);

  const { rows, waiting, overview, groups } = state;
  const { grouped, linked } = snapshot;
  const failure = live ? (state.tailError ?? state.countError) : undefined;
  const isEmpty = (groups?.groups ?? rows).length === 0;
  const catchUp = (): void => {
    if ((list.current?.getBoundingClientRect().top ?? 0) < 0) scrollTo({ top: 0 });
    void stream.catchUp();
  };
  const display = {
    group: filters.group,
    columns: shownColumns === DEFAULT_COLUMNS ? undefined : shownColumns.join(),
    live: live ? undefined : "false",
  };

  return (
    <>
      <SummaryFigures overview={overview} query={{ ...snapshot.filters, ...display }} />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[13rem_minmax(0,1fr)]">
        <Facets facets={overview.facets} />
        <div aria-busy={loading} className="flex min-w-0 flex-col gap-3">
          {overview.histogram.length > 0 && (
            <Histogram bars={overview.histogram} exact={overview.exact} onPick={change} />
          )}
          <LowerBounds counts={!overview.exact} groups={groups?.exact === false} />
          <ListToolbar
            query={snapshot.filters}
            shownColumns={shownColumns.filter((name) => name !== NO_COLUMNS)}
            onColumns={(names) => void setShownColumns(names.length > 0 ? names : [NO_COLUMNS])}
            live={live}
            interrupted={failure !== undefined}
            onLive={(on) => void setLive(on)}
          />
          {isEmpty ? (
            <NoEvents filtered={Object.keys(snapshot.filters).length > 0} />
          ) : (
            <div
              ref={list}
              className={clsx("overflow-clip rounded-lg border bg-surface", loading && "opacity-60")}
            >
              {/* It has no height, so that its arrival moves no row. */}
              <div role="status" className="sticky top-0 z-20 flex h-0 justify-center">
                {waiting.length > 0 && (
                  <Button
                    variant="primary"
                    onClick={catchUp}
                    className="mt-1 h-6! rounded-full! text-xs shadow-md"
                  >
                    <ArrowUp aria-hidden />
                    {waiting.length >= MAX_ARRIVALS && "At least "}
                    {counted(waiting.length, "new event")}
                  </Button>
                )}
              </div>
              {grouped && groups ? (
                <GroupTable by={grouped.by} result={groups} />
              ) : (
                <EventList
                  state={state}
                  shownColumns={shownColumns}
                  linked={linked}
                  loadOlder={stream.loadOlder}
                />
              )}
            </div>
          )}
        </div>
      </div>
      {failure && (
        <div className="fixed right-3 bottom-3 z-20 ml-3 max-w-md rounded-lg bg-surface shadow-lg">
          <Notice role="alert" tone="high" title="Live updates are interrupted">
            {visible(failure)} They will carry on from where they stopped.
          </Notice>
        </div>
      )}
    </>
  );
}
