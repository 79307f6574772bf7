import type { ReactNode } from "react";
import type { RunResources } from "@/lib/events/types";
import { formatBytes, formatCount, formatDuration } from "../format";
import { Figures } from "../ui/figures";

export function ResourceFigures({ resources }: { resources: RunResources }): ReactNode {
  return (
    <Figures
      figures={[
        { label: "Peak memory", value: formatBytes(resources.peak_rss_bytes) },
        { label: "CPU time", value: formatDuration(resources.cpu_seconds * 1000) },
        { label: "Peak processes", value: formatCount(resources.peak_processes) },
        { label: "Read", value: formatBytes(resources.read_bytes) },
        { label: "Written", value: formatBytes(resources.write_bytes) },
        { label: "Peak open files", value: formatCount(resources.peak_open_files) },
      ]}
    />
  );
}
