"use client";

import { clsx } from "clsx";
import { createContext, memo, type ReactNode, use, useMemo, useState } from "react";
import { EventSentence } from "../events/event-sentence";
import { formatCount, formatDuration } from "../format";
import { Code } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { ExcerptSheet } from "./excerpt-sheet";
import { formatOffset, type RunFrame } from "./frame";
import { Marks } from "./marks";
import type { OutlineNode } from "./outline";
import type { ProcessRow, ProcessTreeRow, ViolationRow } from "./process-rows";
import { useRowFilter } from "./use-row-filter";
import { type RowProps, VirtualTree } from "./virtual-tree";

const Scale = createContext({ home: null as string | null, lengthMs: 1, running: false });

function textOf(row: ProcessTreeRow): string {
  if ("event" in row) return row.event.path_or_addr;
  return "pid" in row ? `${row.pid} ${row.earlier ?? ""} ${row.command}` : "";
}

const leadsToViolation = ({ row, worstBelow }: OutlineNode): boolean =>
  row.depth === 0 || worstBelow !== undefined;

/** Where something lies in the run, as a bar across the last column. */
function Bar({ start, end, className }: { start: number; end: number; className: string }): ReactNode {
  const { lengthMs } = use(Scale);
  const share = (milliseconds: number): string =>
    `${Math.min(Math.max(milliseconds / lengthMs, 0), 1) * 99}%`;
  return (
    <span aria-hidden className="relative h-2 w-44 shrink-0 rounded-xs bg-sunken max-lg:hidden">
      <span
        className={clsx("absolute h-full min-w-0.5 rounded-xs", className)}
        style={{ left: share(start), width: share(end - start) }}
      />
    </span>
  );
}

const Line = memo(function Line({ node, closed }: RowProps<ProcessTreeRow>): ReactNode {
  const { home, lengthMs, running } = use(Scale);
  const { row } = node;
  const marks = <Marks node={node} closed={closed} />;
  if ("title" in row) {
    return (
      <>
        <span className="truncate text-muted">{row.title}</span> {marks}
      </>
    );
  }
  if ("event" in row) {
    return (
      <>
        {marks}
        <span className="truncate">
          <EventSentence event={row.event} home={home} />
          {row.under && (
            <span className="text-muted">
              {" While it ran "}
              <Code limit={60}>{row.under}</Code>
            </span>
          )}
        </span>
      </>
    );
  }
  return (
    <>
      <span className={clsx("truncate", row.forked && "text-muted")}>
        {row.earlier && (
          <span className="text-muted">
            <Code>{`${row.earlier} → `}</Code>
          </span>
        )}
        <Code>{row.command}</Code>
      </span>
      {row.forked && <span className="text-xs text-muted">fork</span>}
      {closed && <span className="text-xs text-muted">+{formatCount(node.descendants)}</span>}
      {marks}
      <span className="ml-auto shrink-0 text-xs text-medium">
        {row.ending && <Code limit={12}>{row.ending}</Code>}
      </span>
      <span className="w-14 shrink-0 text-right text-xs text-muted tabular-nums max-sm:hidden">
        {row.pid}
      </span>
      <span className="w-20 shrink-0 text-right text-xs text-muted tabular-nums max-sm:hidden">
        {row.end === undefined ? (running ? "running" : "no exit seen") : formatDuration(row.end - row.start)}
      </span>
      <Bar
        start={row.start}
        end={row.end ?? lengthMs}
        className={node.worstBelow ? "bg-critical/70" : "bg-accent/60"}
      />
    </>
  );
});

export function ProcessView({
  run,
  rows,
  lengthMs,
}: {
  run: RunFrame;
  rows: ProcessTreeRow[];
  lengthMs: number;
}): ReactNode {
  const [opened, setOpened] = useState<ProcessRow | ViolationRow>();
  const { matching, controls } = useRowFilter(rows, {
    placeholder: "Command or pid",
    total: rows.filter((row) => "pid" in row).length,
    hasBaseline: run.hasBaseline,
    textOf,
  });
  const scale = useMemo(
    () => ({ home: run.home, running: run.running, lengthMs }),
    [run.home, run.running, lengthMs],
  );
  const close = (): void => setOpened(undefined);
  return (
    <Scale value={scale}>
      <VirtualTree<ProcessTreeRow>
        label="Processes"
        rows={matching}
        Content={Line}
        startsOpen={
          matching.length === rows.length && rows.some(({ worst }) => worst) ? leadsToViolation : undefined
        }
        toolbar={controls}
        heading={
          <>
            <span className="grow">Command</span>
            <span className="w-14 text-right max-sm:hidden">Pid</span>
            <span className="w-20 text-right max-sm:hidden">Lasted</span>
            <span className="w-44 text-right max-lg:hidden">of {formatDuration(lengthMs)}</span>
          </>
        }
        onOpen={(row) => {
          if (!("title" in row)) setOpened(row);
          return !("title" in row);
        }}
      >
        {rows.length > 0
          ? "No process matches. Clear the filter to see them all."
          : "No process was recorded. The timeline shows what was."}
      </VirtualTree>
      {opened && "event" in opened && (
        <ExcerptSheet
          run={run}
          title={<EventSentence event={opened.event} home={run.home} />}
          span={{ from: opened.event.seq, to: opened.event.seq }}
          onClose={close}
        />
      )}
      {opened && "pid" in opened && (
        <ExcerptSheet
          run={run}
          title={<Code>{opened.command}</Code>}
          span={{ from: opened.from, to: opened.to, pid: opened.pid }}
          onClose={close}
        >
          <Facts>
            <Fact name="Pid">{opened.pid}</Fact>
            <Fact name="Started">{formatOffset(opened.start)}</Fact>
            <Fact name="Ended">{opened.end !== undefined && formatOffset(opened.end)}</Fact>
          </Facts>
        </ExcerptSheet>
      )}
    </Scale>
  );
}
