"use client";

import dynamic from "next/dynamic";
import type { ReactNode } from "react";
import type { ResourceSample } from "@/lib/events/types";
import { formatBytes } from "../format";
import { Panel, Section } from "../ui/panel";

// The charting library is larger than the rest of the page, and only this view needs it.
const ResourcePlot = dynamic(() => import("./resource-plot"), { ssr: false });

const formatPercent = (value: number): string => `${Math.round(value)}%`;

export function ResourcePlots({ samples }: { samples: ResourceSample[] }): ReactNode {
  const bytes = Math.max(1024, ...samples.map((sample) => sample.rss_bytes));
  const percent = Math.max(100, ...samples.map((sample) => sample.cpu_percent));
  const plots = [
    {
      name: "Memory",
      note: "Resident, all processes",
      field: "rss_bytes",
      ceiling: 2 ** Math.ceil(Math.log2(bytes)),
      format: formatBytes,
    },
    {
      name: "CPU",
      note: "100% is one core",
      field: "cpu_percent",
      ceiling: Math.ceil(percent / 100) * 100,
      format: formatPercent,
    },
  ] as const;
  return (
    <div className="grid gap-4 lg:grid-cols-2">
      {plots.map(({ note, ...plot }) => (
        <Section key={plot.name} title={plot.name} aside={<span className="text-xs text-muted">{note}</span>}>
          <Panel className="h-60 p-3">
            <ResourcePlot samples={samples} {...plot} />
          </Panel>
        </Section>
      ))}
    </div>
  );
}
