"use client";

import type { ReactNode } from "react";
import { Area, AreaChart, CartesianGrid, Tooltip, XAxis, YAxis } from "recharts";
import type { ResourceSample } from "@/lib/events/types";
import { formatDuration } from "../format";

const TICK = { fill: "var(--color-muted)", fontSize: 12 };
const FEW_SAMPLES = 30;

interface PlotProps {
  name: string;
  samples: ResourceSample[];
  field: "rss_bytes" | "cpu_percent";
  /** The top of the scale. */
  ceiling: number;
  format(value: number): string;
}

export default function ResourcePlot({ name, samples, field, ceiling, format }: PlotProps): ReactNode {
  return (
    <AreaChart
      responsive
      data={samples}
      syncId="resources"
      aria-label={`${name} over time`}
      className="size-full"
      margin={{ top: 8, right: 12 }}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        dataKey="at_ms"
        type="number"
        domain={[0, "dataMax"]}
        tickFormatter={formatDuration}
        tick={TICK}
        stroke="var(--color-edge)"
      />
      <YAxis
        width={68}
        domain={[0, ceiling]}
        ticks={[0, 1, 2, 3, 4].map((quarter) => (ceiling * quarter) / 4)}
        tickFormatter={format}
        tick={TICK}
        axisLine={false}
        tickLine={false}
      />
      <Tooltip
        isAnimationActive={false}
        cursor={{ stroke: "var(--color-edge)" }}
        content={({ label, payload }) => (
          <p role="status" className="rounded-md border bg-surface px-2 py-1 text-xs shadow-md">
            {format(Number(payload[0]?.value ?? 0))} at {formatDuration(Number(label ?? 0))}
          </p>
        )}
      />
      <Area
        dataKey={field}
        isAnimationActive={false}
        dot={samples.length <= FEW_SAMPLES}
        stroke="var(--color-accent)"
        strokeWidth={1.5}
        fill="var(--color-accent)"
        fillOpacity={0.12}
      />
    </AreaChart>
  );
}
