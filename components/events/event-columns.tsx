import { columnVisibilityFeature, createColumnHelper, tableFeatures } from "@tanstack/react-table";
import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { StoredEvent } from "@/lib/events/stored";
import { formatCount } from "../format";
import { runPath } from "../paths";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { AnalysisName } from "./analysis-name";
import { EventSentence } from "./event-sentence";
import { EventTime } from "./event-time";
import { KIND_LABELS, MODE_LABELS } from "./kind-labels";
import type { ColumnName } from "./view";

export const COLUMN_LABELS: Record<ColumnName, string> = {
  time: "Time",
  severity: "Severity",
  kind: "Kind",
  rule: "Rule",
  count: "Count",
  pid: "PID",
  analysis: "Analysis",
  run: "Run",
  host: "Host",
  mode: "Mode",
};

export const features = tableFeatures({ columnVisibilityFeature, columnMeta: {} as { className: string } });
const column = createColumnHelper<typeof features, StoredEvent>();

const optional = (
  id: ColumnName,
  className: string,
): { id: string; header: string; meta: { className: string } } => ({
  id,
  header: COLUMN_LABELS[id],
  meta: { className },
});

const STRETCHES = "md:in-data-crowded:min-w-20 md:in-data-crowded:flex-1";

// In a narrow window or a crowded table a row wraps: the sentence has the first line, and the other cells follow.
export const columns = column.columns([
  column.accessor("ts", {
    ...optional("time", "shrink-0 text-muted md:w-44 [&_time]:whitespace-normal"),
    cell: ({ row }) => <EventTime event={row.original} />,
  }),
  column.accessor("severity", {
    ...optional("severity", "shrink-0 max-md:-order-1 md:w-18"),
    cell: ({ getValue }) => <SeverityBadge severity={getValue()} />,
  }),
  column.accessor("path_or_addr", {
    header: "What happened",
    meta: {
      className:
        "grow max-md:-order-2 max-md:basis-full md:min-w-44 md:basis-64 in-data-crowded:-order-2 md:in-data-crowded:basis-full",
    },
    cell: ({ row }) => <EventSentence event={row.original} />,
  }),
  column.accessor("kind", {
    ...optional("kind", "shrink-0 text-muted md:w-26"),
    cell: ({ getValue }) => KIND_LABELS[getValue()],
  }),
  column.accessor("rule", {
    ...optional("rule", `md:w-56 md:in-data-crowded:grow-2! ${STRETCHES}`),
    cell: ({ getValue }) => <Code limit={40}>{getValue() ?? ""}</Code>,
  }),
  column.accessor("count", {
    ...optional("count", "shrink-0 text-right tabular-nums md:w-14"),
    cell: ({ getValue }) => formatCount(getValue()),
  }),
  column.accessor("pid", optional("pid", "shrink-0 text-right text-muted tabular-nums md:w-15")),
  column.accessor("analysis_id", {
    ...optional("analysis", `md:w-44 ${STRETCHES}`),
    cell: ({ getValue }) => <AnalysisName id={getValue()} limit={22} />,
  }),
  column.accessor("run_id", {
    ...optional("run", "shrink-0 md:w-17"),
    cell: ({ getValue }) => (
      <Link href={runPath(getValue())} prefetch={false} className="link">
        <Code>{getValue().slice(0, 8)}</Code>
      </Link>
    ),
  }),
  column.accessor("host", {
    ...optional("host", `md:w-32 ${STRETCHES}`),
    cell: ({ getValue }) => <Code limit={16}>{getValue()}</Code>,
  }),
  column.accessor("mode", {
    ...optional("mode", "shrink-0 text-muted md:w-17"),
    cell: ({ getValue }) => MODE_LABELS[getValue()],
  }),
  column.display({
    id: "details",
    header: () => <span className="sr-only">Details</span>,
    meta: { className: "absolute top-1.5 right-2 w-5" },
    // The row handles the click. The button is there for the keyboard.
    cell: () => (
      <button type="button" aria-label="Show details" className="block scroll-my-16 rounded p-0.5 text-muted">
        <ChevronRight aria-hidden className="size-4" />
      </button>
    ),
  }),
]);
