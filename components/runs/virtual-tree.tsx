"use client";

import { useVirtualizer } from "@tanstack/react-virtual";
import { clsx } from "clsx";
import { ChevronRight, ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useMemo, useRef, useState } from "react";
import { Button } from "../ui/button";
import { Panel } from "../ui/panel";
import { outlineOf, type OutlineNode, type TreeRow, unfolded, worse } from "./outline";

const ROW_HEIGHT = 32;
const PAGE_ROWS = 15;
/** Shown above the row at which the tree opens. */
const LEAD_ROWS = 4;
/** Deeper rows line up, or a long chain would leave no room for its text. */
const MAX_INDENT = 12;

export interface RowProps<Row extends TreeRow> {
  node: OutlineNode<Row>;
  /** It has descendants, and hides them. */
  closed: boolean;
}

interface Props<Row extends TreeRow> {
  label: string;
  rows: readonly Row[];
  /** A memoised component, so that scrolling renders only the rows that come into view. */
  Content(props: RowProps<Row>): ReactNode;
  /** False when the row has nothing to show, and should fold instead. */
  onOpen(row: Row): boolean;
  startsOpen?(node: OutlineNode<Row>): boolean;
  /** Filters, above the rows. */
  toolbar: ReactNode;
  heading?: ReactNode;
  /** Shown when there are no rows. */
  children: ReactNode;
}

/** A collapsible tree that renders only the rows in view. It opens at its worst violation. */
export function VirtualTree<Row extends TreeRow>(props: Props<Row>): ReactNode {
  const { rows, startsOpen, toolbar, heading, children } = props;
  const [folds, setFolds] = useState<{ all?: boolean; each: Map<string, boolean> }>({ each: new Map() });
  const nodes = useMemo(() => outlineOf(rows), [rows]);
  const { isOpen, shown } = useMemo(() => {
    const isOpen = (node: OutlineNode<Row>): boolean =>
      folds.each.get(node.row.id) ?? folds.all ?? startsOpen?.(node) ?? true;
    return { isOpen, shown: unfolded(nodes, isOpen) };
  }, [nodes, folds, startsOpen]);
  const canExpand = shown.length < nodes.length;
  const toggle = (node: OutlineNode<Row>): void =>
    setFolds({ ...folds, each: new Map(folds.each).set(node.row.id, !isOpen(node)) });

  return (
    <Panel>
      <div className="flex flex-wrap items-center gap-2 border-b p-2">
        {toolbar}
        {nodes.some(({ descendants }) => descendants > 0) && (
          <Button
            variant="quiet"
            className="ml-auto"
            onClick={() => setFolds({ all: canExpand, each: new Map() })}
          >
            {canExpand ? <ChevronsUpDown aria-hidden /> : <ChevronsDownUp aria-hidden />}
            <span className="max-sm:sr-only">{canExpand ? "Expand all" : "Collapse all"}</span>
          </Button>
        )}
      </div>
      {shown.length === 0 ? (
        <p role="status" className="px-4 py-10 text-center text-muted">
          {children}
        </p>
      ) : (
        <>
          {heading && (
            <div
              aria-hidden
              className="flex h-8 items-center gap-2 overflow-hidden border-b pr-3 pl-9 text-xs text-muted [scrollbar-gutter:stable]"
            >
              {heading}
            </div>
          )}
          <Rows {...props} shown={shown} isOpen={isOpen} toggle={toggle} />
        </>
      )}
    </Panel>
  );
}

interface RowsProps<Row extends TreeRow> extends Props<Row> {
  shown: OutlineNode<Row>[];
  isOpen(node: OutlineNode<Row>): boolean;
  toggle(node: OutlineNode<Row>): void;
}

function Rows<Row extends TreeRow>({
  label,
  Content,
  onOpen,
  shown,
  isOpen,
  toggle,
}: RowsProps<Row>): ReactNode {
  const prefix = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [startAt] = useState(() => {
    const worst = shown.map(({ row }) => row.worst).reduce(worse, undefined);
    return worst ? shown.findIndex(({ row }) => row.worst === worst) : 0;
  });
  const [activeId, setActiveId] = useState(shown[startAt]?.row.id);
  const active = useMemo(
    () =>
      Math.max(
        0,
        shown.findIndex(({ row }) => row.id === activeId),
      ),
    [shown, activeId],
  );
  const rootCount = useMemo(() => shown.filter(({ parent }) => !parent).length, [shown]);
  // eslint-disable-next-line react-hooks/incompatible-library -- Nothing that it returns is memoised.
  const virtualiser = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 8,
  });
  useEffect(
    () => virtualiser.scrollToOffset(Math.max(0, startAt - LEAD_ROWS) * ROW_HEIGHT),
    [virtualiser, startAt],
  );

  const moveTo = (index: number): void => {
    const place = Math.min(Math.max(index, 0), shown.length - 1);
    setActiveId(shown[place]?.row.id);
    virtualiser.scrollToIndex(place);
  };
  const open = (node: OutlineNode<Row>): void => {
    setActiveId(node.row.id);
    if (!onOpen(node.row)) toggle(node);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const node = shown[active];
    if (!node || event.altKey || event.ctrlKey || event.metaKey) return;
    const expanded = node.descendants > 0 ? isOpen(node) : undefined;
    const keys: Record<string, () => unknown> = {
      ArrowDown: () => moveTo(active + 1),
      ArrowUp: () => moveTo(active - 1),
      PageDown: () => moveTo(active + PAGE_ROWS),
      PageUp: () => moveTo(active - PAGE_ROWS),
      Home: () => moveTo(0),
      End: () => moveTo(Infinity),
      ArrowRight: () => (expanded ? moveTo(active + 1) : expanded === false && toggle(node)),
      ArrowLeft: () => (expanded ? toggle(node) : node.parent && moveTo(shown.indexOf(node.parent))),
      Enter: () => open(node),
    };
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]?.();
  };

  const items = virtualiser.getVirtualItems();
  return (
    <div
      ref={scroller}
      role="tree"
      aria-label={label}
      aria-busy={items.length === 0}
      aria-activedescendant={items.some(({ index }) => index === active) ? `${prefix}${active}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      className="group max-h-[max(20rem,70dvh)] overflow-y-auto outline-none [scrollbar-gutter:stable]"
    >
      <div className="relative" style={{ height: virtualiser.getTotalSize() }}>
        {items.map(({ index, start }) => {
          const node = shown[index];
          if (!node) return null;
          const expanded = node.descendants > 0 ? isOpen(node) : undefined;
          return (
            <div
              key={node.row.id}
              id={`${prefix}${index}`}
              role="treeitem"
              aria-level={node.row.depth + 1}
              aria-posinset={node.position}
              aria-setsize={node.parent?.childCount ?? rootCount}
              aria-expanded={expanded}
              aria-selected={index === active}
              onClick={() => open(node)}
              style={{ top: start, height: ROW_HEIGHT }}
              className="absolute inset-x-0 flex cursor-pointer items-center gap-2 pr-3 pl-1 whitespace-nowrap -outline-offset-2 outline-accent contain-strict hover:bg-canvas group-focus-visible:aria-selected:outline-2 [&_code]:whitespace-pre"
            >
              <span
                aria-hidden
                onClick={(event) => {
                  if (expanded === undefined) return;
                  event.stopPropagation();
                  toggle(node);
                }}
                style={{ width: `calc(1.5rem + ${Math.min(node.row.depth, MAX_INDENT)} * var(--indent))` }}
                className="flex h-full shrink-0 items-center justify-end text-muted [--indent:0.5rem] sm:[--indent:1.125rem]"
              >
                {expanded !== undefined && (
                  <ChevronRight className={clsx("size-4", expanded && "rotate-90")} />
                )}
              </span>
              <Content node={node} closed={expanded === false} />
            </div>
          );
        })}
      </div>
    </div>
  );
}
