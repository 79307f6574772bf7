"use client";

import { createContext, memo, type ReactNode, use, useMemo, useState } from "react";
import type { BriefEvent } from "@/lib/events/brief";
import type { Severity } from "@/lib/events/types";
import { EventSentence } from "../events/event-sentence";
import { formatCommand } from "../format";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { ExcerptSheet } from "./excerpt-sheet";
import { formatOffset, type RunFrame } from "./frame";
import type { TreeRow } from "./outline";
import { useRowFilter } from "./use-row-filter";
import { type RowProps, VirtualTree } from "./virtual-tree";

interface Step extends TreeRow {
  event: BriefEvent;
}

const Frame = createContext<Pick<RunFrame, "home" | "start">>({ home: null, start: 0 });
const textOf = ({ event }: Step): string =>
  `${event.path_or_addr} ${event.raw_detail.program ?? ""} ${event.pid ?? ""}`;

const Line = memo(function Line({ node }: RowProps<Step>): ReactNode {
  const { home, start } = use(Frame);
  const { event } = node.row;
  const { argv, error } = event.raw_detail;
  return (
    <>
      <span className="-ml-5 w-18 shrink-0 text-xs text-muted tabular-nums">
        {formatOffset(event.at - start)}
      </span>
      {event.severity !== "info" && <SeverityBadge severity={event.severity} />}
      <span className="truncate">
        {event.kind === "process_exec" && event.allowed && argv && !error ? (
          <>
            Ran <Code limit={160}>{formatCommand(argv)}</Code>
          </>
        ) : (
          <EventSentence event={event} home={home} />
        )}
      </span>
      {event.pid !== null && (
        <span className="ml-auto text-xs text-muted tabular-nums max-sm:hidden">pid {event.pid}</span>
      )}
    </>
  );
});

interface Props {
  run: RunFrame;
  steps: BriefEvent[];
  violationSeverities: Severity[];
}

export function StepList({ run, steps, violationSeverities }: Props): ReactNode {
  const [opened, setOpened] = useState<BriefEvent>();
  const rows = useMemo(
    () =>
      steps
        .toSorted((a, b) => a.at - b.at)
        .map((event): Step => {
          const isViolation = event.kind !== "degradation" && violationSeverities.includes(event.severity);
          return { id: String(event.seq), depth: 0, worst: isViolation ? event.severity : null, event };
        }),
    [steps, violationSeverities],
  );
  const { matching, controls } = useRowFilter(rows, {
    placeholder: "Target, program or pid",
    total: rows.length,
    hasBaseline: false,
    textOf,
  });
  return (
    <Frame value={run}>
      <VirtualTree
        label="Timeline"
        rows={matching}
        Content={Line}
        toolbar={controls}
        onOpen={({ event }) => {
          setOpened(event);
          return true;
        }}
      >
        {rows.length > 0
          ? "No step matches. Clear the filter to see them all."
          : "No exec, write, connection or denial was recorded."}
      </VirtualTree>
      {opened && (
        <ExcerptSheet
          run={run}
          title={<EventSentence event={opened} home={run.home} />}
          span={{ from: opened.seq, to: opened.seq }}
          onClose={() => setOpened(undefined)}
        />
      )}
    </Frame>
  );
}
