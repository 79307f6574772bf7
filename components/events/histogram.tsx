"use client";

import { clsx } from "clsx";
import { type KeyboardEvent, type PointerEvent, type ReactNode, useId, useState } from "react";
import type { Bar } from "@/lib/console/events/histogram";
import { SEVERITIES, type Severity } from "@/lib/events/types";
import { Panel } from "../ui/panel";
import { formatRange, timeFormatFor, useTimeZone } from "../ui/time-format";
import { formatBound, formatCompact } from "./counts";

const HEIGHT = 72;
/** One critical event must show beside a million harmless ones. */
const LEAST_HEIGHT = 3;
const WORST_FIRST = SEVERITIES.toReversed();
const FILLS: Record<Severity, string> = {
  critical: "fill-chart-critical",
  high: "fill-chart-high",
  medium: "fill-chart-medium",
  low: "fill-chart-low",
  info: "fill-edge",
};

/** A selection keeps a copy of the bars, so that live counts cannot move the chart while it is being made. */
interface Selection {
  bars: Bar[];
  anchor: number;
  head: number;
  dragging?: boolean;
}

const totalOf = (bar: Bar): number =>
  SEVERITIES.reduce((sum, severity) => sum + bar.by_severity[severity], 0);

function Stack({ bar, x, scale }: { bar: Bar; x: number; scale: number }): ReactNode {
  const parts: ReactNode[] = [];
  let y = HEIGHT;
  for (const severity of WORST_FIRST.filter((name) => bar.by_severity[name] > 0)) {
    const height = Math.max(LEAST_HEIGHT, bar.by_severity[severity] * scale);
    y -= height;
    parts.push(
      <rect key={severity} x={x + 0.1} y={y} width={0.8} height={height} className={FILLS[severity]} />,
    );
  }
  return parts;
}

interface Props {
  /** At least one. */
  bars: Bar[];
  exact: boolean;
  onPick(range: { since: string; until: string }): void;
}

export function Histogram({ bars: latest, exact, onPick }: Props): ReactNode {
  const [selection, setSelection] = useState<Selection>();
  const hintId = useId();
  const timeZone = useTimeZone();

  const bars = selection?.bars ?? latest;
  const last = bars.length - 1;
  const { anchor = 0, head = last } = selection ?? {};
  const [from, to] = [Math.min(anchor, head), Math.max(anchor, head)];
  const chosen = bars.slice(from, to + 1);
  const peak = Math.max(1, ...bars.map(totalOf));
  const format = timeFormatFor([...bars.map((bar) => bar.since), bars[last]?.until ?? ""], timeZone);
  const rangeOf = (some: Bar[]): { since: string; until: string } => ({
    since: some[0]?.since ?? "",
    until: some.at(-1)?.until ?? "",
  });
  const [whole, range] = [rangeOf(bars), rangeOf(chosen)];
  const rangeText = formatRange(format(range.since), format(range.until));
  const counts = WORST_FIRST.map((severity) => ({
    severity,
    count: chosen.reduce((sum, bar) => sum + bar.by_severity[severity], 0),
  })).filter(({ count }) => count > 0);
  const countsText = counts
    .map(({ severity, count }) => `${formatBound(count, exact)} ${severity}`)
    .join(", ");

  const clamp = (index: number): number => Math.max(0, Math.min(last, index));
  const indexAt = ({ clientX, currentTarget }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return clamp(Math.floor(((clientX - left) / width) * bars.length));
  };
  const pick = (): void => {
    setSelection(undefined);
    onPick(range);
  };
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setSelection({ bars, anchor: indexAt(event), head: indexAt(event), dragging: true });
  };
  const onPointerMove = (event: PointerEvent): void => {
    const index = indexAt(event);
    setSelection((now) =>
      now?.dragging ? { ...now, head: index } : { bars: latest, anchor: index, head: index },
    );
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = selection ? 1 : 0;
    const moves: Record<string, number> = {
      ArrowLeft: head - step,
      ArrowRight: head + step,
      Home: 0,
      End: last,
    };
    const move = moves[event.key];
    if (move !== undefined) {
      setSelection({ bars, head: clamp(move), anchor: selection && event.shiftKey ? anchor : clamp(move) });
    } else if (event.key === "Enter" && selection) pick();
    else if (event.key === "Escape") setSelection(undefined);
    else return;
    event.preventDefault();
  };

  return (
    <Panel className="group px-3 py-2 text-xs">
      <div aria-hidden className="flex gap-x-4 whitespace-nowrap max-sm:flex-col sm:justify-between">
        <span className="font-medium">{selection ? rangeText : "Attempts by severity"}</span>
        <span className="flex h-4 flex-wrap gap-x-3 overflow-hidden text-muted tabular-nums">
          {counts.map(({ severity, count }) => (
            <span key={severity} className="flex items-center gap-1">
              <svg viewBox="0 0 8 8" className="size-2">
                <rect width={8} height={8} rx={2} className={FILLS[severity]} />
              </svg>
              {selection && formatBound(count, exact)} {severity}
            </span>
          ))}
        </span>
      </div>
      <div className="mt-2 flex gap-2">
        <div
          role="slider"
          tabIndex={0}
          aria-label="Attempts over time"
          aria-describedby={hintId}
          aria-valuemin={0}
          aria-valuemax={last}
          aria-valuenow={head}
          aria-valuetext={`${rangeText}: ${countsText || "no attempts"}`}
          onKeyDown={onKeyDown}
          onBlur={() => setSelection(undefined)}
          onPointerDown={onPointerDown}
          onPointerMove={onPointerMove}
          onPointerUp={() => selection?.dragging && pick()}
          onPointerLeave={() => setSelection(undefined)}
          onPointerCancel={() => setSelection(undefined)}
          className="min-w-0 grow cursor-crosshair touch-pan-y border-b border-edge select-none"
        >
          <svg
            aria-hidden
            viewBox={`0 0 ${bars.length} ${HEIGHT}`}
            preserveAspectRatio="none"
            className="h-18 w-full overflow-visible"
          >
            {selection && (
              <rect
                x={from}
                width={to - from + 1}
                height={HEIGHT}
                className={clsx(from < to || selection.dragging ? "fill-accent/25" : "fill-accent/15")}
              />
            )}
            {bars.map((bar, index) => (
              <Stack key={index} bar={bar} x={index} scale={(HEIGHT - 2 * LEAST_HEIGHT) / peak} />
            ))}
          </svg>
        </div>
        <div aria-hidden className="flex min-w-6 flex-col justify-between text-right text-muted tabular-nums">
          <span>{formatCompact(peak)}</span>
          <span>0</span>
        </div>
      </div>
      <div className="mt-1 flex justify-between gap-3 pr-8 whitespace-nowrap text-muted tabular-nums">
        <span>{format(whole.since)}</span>
        <span className="group-has-focus-visible:hidden max-md:hidden">Drag to choose a time range</span>
        <span id={hintId} className="hidden md:group-has-focus-visible:block">
          Arrows move, Shift extends, Enter zooms in
        </span>
        <span>{format(whole.until)}</span>
      </div>
    </Panel>
  );
}
