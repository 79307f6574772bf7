"use client";

import { useTable } from "@tanstack/react-table";
import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { clsx } from "clsx";
import {
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useCallback,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import type { StoredEvent } from "@/lib/events/stored";
import { columns, features } from "./event-columns";
import { COLUMN_NAMES, eventKey } from "./view";

const ROW_HEIGHT = 33;
const TALLEST_HEADER = 53;
/** Older events are asked for when the reader is this many rows from the end. */
const ROWS_AHEAD = 30;
const ROW = "relative flex gap-x-3 gap-y-1 pr-9 pl-3 in-data-crowded:flex-wrap max-md:flex-wrap";
/** More than this would leave the sentence too little room beside them. */
const MAX_COLUMNS_BESIDE = 4;

interface Props {
  events: StoredEvent[];
  shownColumns: readonly string[];
  /** How many of the first rows came by the live tail. */
  arrived: number;
  /** The place of the event whose details are open, or -1. */
  openIndex: number;
  hasOlder: boolean;
  onOpen(event: StoredEvent): void;
  onNearEnd(): void;
}

/** A click that follows a link or ends a text selection is not meant for the row. */
function isForRow({ target }: MouseEvent): boolean {
  if (!(target instanceof Element) || target.closest("a")) return false;
  return target.closest("button") !== null || getSelection()?.type !== "Range";
}

function stepFocus(event: KeyboardEvent<HTMLTableRowElement>): void {
  const { nextElementSibling, previousElementSibling } = event.currentTarget;
  const row = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling }[event.key];
  if (!row) return;
  event.preventDefault();
  row.querySelector("button")?.focus();
}

export function detailsButtonOf(event: StoredEvent): HTMLElement | null {
  return document.querySelector(`[data-event="${eventKey(event)}"] button`);
}

/** Only the rows near the window exist, so it scrolls the same however many are loaded. */
export function EventTable(props: Props): ReactNode {
  const { events, shownColumns, arrived, openIndex, hasOlder, onOpen, onNearEnd } = props;
  const columnVisibility = useMemo(
    () => Object.fromEntries(COLUMN_NAMES.map((name) => [name, shownColumns.includes(name)])),
    [shownColumns],
  );
  const table = useTable({
    features,
    columns,
    data: events,
    getRowId: eventKey,
    state: { columnVisibility },
  });
  const { rows } = table.getRowModel();

  const body = useRef<HTMLTableSectionElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    // Anything above the table that changes its height changes the page's too.
    const observer = new ResizeObserver(() =>
      setTop(Math.round((body.current?.getBoundingClientRect().top ?? 0) + scrollY)),
    );
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);

  const virtualizer = useWindowVirtualizer({
    count: rows.length,
    estimateSize: () => ROW_HEIGHT,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    scrollMargin: top,
    scrollPaddingStart: TALLEST_HEADER,
    overscan: 12,
    // The server has no window to measure, and the browser's first render must agree with it.
    initialRect: { width: 0, height: 30 * ROW_HEIGHT },
    initialOffset: 0,
  });
  const items = virtualizer.getVirtualItems();
  const before = (items[0]?.start ?? top) - top;
  const after = virtualizer.getTotalSize() - ((items.at(-1)?.end ?? top) - top);

  const nearEnd = Math.max(items.at(-1)?.index ?? 0, openIndex) + ROWS_AHEAD >= rows.length;
  useEffect(() => {
    if (nearEnd) onNearEnd();
  }, [nearEnd, onNearEnd, rows]);
  useEffect(() => {
    if (openIndex >= 0) virtualizer.scrollToIndex(openIndex);
  }, [openIndex, virtualizer]);

  return (
    <table
      aria-label="Events"
      data-crowded={shownColumns.length > MAX_COLUMNS_BESIDE || undefined}
      aria-rowcount={hasOlder ? -1 : rows.length + 1}
      className="block text-left"
    >
      <thead className="sticky top-0 z-10 block border-b bg-surface text-xs text-muted max-md:sr-only">
        {table.getHeaderGroups().map((group) => (
          <tr key={group.id} aria-rowindex={1} className={clsx(ROW, "py-2")}>
            {group.headers.map((header) => (
              <th
                key={header.id}
                scope="col"
                className={clsx("min-w-0 truncate font-medium", header.column.columnDef.meta?.className)}
              >
                <table.FlexRender header={header} />
              </th>
            ))}
          </tr>
        ))}
      </thead>
      <tbody
        ref={body}
        className="block [overflow-anchor:none]"
        style={top > 0 ? { paddingTop: before, paddingBottom: after } : undefined}
      >
        {items.map(({ index }) => {
          const row = rows[index];
          return (
            row && (
              <tr
                key={row.id}
                ref={virtualizer.measureElement}
                data-index={index}
                data-event={row.id}
                aria-rowindex={index + 2}
                aria-current={index === openIndex || undefined}
                onClick={(click) => isForRow(click) && onOpen(row.original)}
                onKeyDown={stepFocus}
                className={clsx(
                  ROW,
                  "cursor-pointer border-b py-1.5 hover:bg-sunken has-focus-visible:bg-sunken aria-[current]:bg-accent/10",
                  row.original.blocked && "bg-critical/4",
                  index < arrived && "shadow-[inset_2px_0_var(--color-accent)]",
                )}
              >
                {row.getVisibleCells().map((cell) => (
                  <td
                    key={cell.id}
                    className={clsx("min-w-0 leading-5 wrap-anywhere", cell.column.columnDef.meta?.className)}
                  >
                    <table.FlexRender cell={cell} />
                  </td>
                ))}
              </tr>
            )
          );
        })}
      </tbody>
    </table>
  );
}
