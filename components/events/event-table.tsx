"use client";

import { createColumnHelper, tableFeatures, useTable } from "@tanstack/react-table";
import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { type MouseEvent, type ReactNode, useState } from "react";
import type { StoredEvent } from "@/lib/events/stored";
import { SeverityBadge } from "../ui/badge";
import { Code } from "../ui/code";
import { Panel } from "../ui/panel";
import { Time } from "../ui/time";
import { AnalysisLink } from "./analysis-link";
import { EventSentence } from "./event-sentence";
import { EventSheet } from "./event-sheet";
import { KIND_LABELS } from "./kind-labels";

const features = tableFeatures({ columnMeta: {} as { className: string } });
const column = createColumnHelper<typeof features, StoredEvent>();

const columns = column.columns([
  column.accessor("ts", {
    header: "Time",
    meta: { className: "w-36 text-muted max-md:hidden" },
    cell: ({ getValue }) => <Time iso={getValue()} />,
  }),
  column.accessor("severity", {
    header: "Severity",
    meta: { className: "w-24" },
    cell: ({ getValue }) => <SeverityBadge severity={getValue()} />,
  }),
  column.accessor("path_or_addr", {
    header: "What happened",
    cell: ({ row: { original: event } }) => (
      <>
        <EventSentence event={event} />
        <div className="mt-1 text-xs text-muted md:hidden">
          <Time iso={event.ts} /> · <Code limit={24}>{event.analysis_id}</Code>
        </div>
      </>
    ),
  }),
  column.accessor("kind", {
    header: "Kind",
    meta: { className: "w-30 text-muted max-lg:hidden" },
    cell: ({ getValue }) => KIND_LABELS[getValue()],
  }),
  column.accessor("analysis_id", {
    header: "Analysis",
    meta: { className: "w-52 max-md:hidden" },
    cell: ({ getValue }) => <AnalysisLink id={getValue()} limit={24} />,
  }),
  column.display({
    id: "details",
    header: () => <span className="sr-only">Details</span>,
    meta: { className: "w-8 pl-0!" },
    // The row handles the click. The button is there for the keyboard.
    cell: () => (
      <button type="button" aria-label="Show details" className="block rounded p-0.5 text-muted">
        <ChevronRight aria-hidden className="size-4" />
      </button>
    ),
  }),
]);

const getRowId = (event: StoredEvent): string => String(event.id);

/** A click that follows a link or ends a text selection is not meant for the row. */
function isForRow({ target }: MouseEvent): boolean {
  if (!(target instanceof Element) || target.closest("a")) return false;
  return target.closest("button") !== null || getSelection()?.type !== "Range";
}

export function EventTable({ events }: { events: StoredEvent[] }): ReactNode {
  const table = useTable({ features, columns, data: events, getRowId });
  const [openId, setOpenId] = useState<number>();
  const open = events.find(({ id }) => id === openId);
  return (
    <Panel>
      <table aria-label="Events" className="w-full table-fixed text-left">
        <thead className="text-xs text-muted">
          {table.getHeaderGroups().map((group) => (
            <tr key={group.id}>
              {group.headers.map((header) => (
                <th
                  key={header.id}
                  scope="col"
                  className={clsx("py-2 pl-3 font-medium", header.column.columnDef.meta?.className)}
                >
                  <table.FlexRender header={header} />
                </th>
              ))}
            </tr>
          ))}
        </thead>
        <tbody>
          {table.getRowModel().rows.map((row) => (
            <tr
              key={row.id}
              onClick={(click) => isForRow(click) && setOpenId(row.original.id)}
              className={clsx(
                "cursor-pointer border-t hover:bg-sunken",
                row.original.blocked && "bg-critical/4",
              )}
            >
              {row.getAllCells().map((cell) => (
                <td
                  key={cell.id}
                  className={clsx("py-1.5 pl-3 align-top", cell.column.columnDef.meta?.className)}
                >
                  <table.FlexRender cell={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {open && <EventSheet event={open} onClose={() => setOpenId(undefined)} />}
    </Panel>
  );
}
