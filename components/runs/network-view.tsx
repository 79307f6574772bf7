"use client";

import { clsx } from "clsx";
import { memo, type ReactNode, useMemo, useState } from "react";
import type { NetworkUse } from "@/lib/console/runs/network";
import { formatBytes, formatCount } from "../format";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { ExcerptSheet } from "./excerpt-sheet";
import type { RunFrame } from "./frame";
import { Marks } from "./marks";
import { type NetworkRow, networkRows } from "./network-rows";
import { useRowFilter } from "./use-row-filter";
import { type RowProps, VirtualTree } from "./virtual-tree";

const NUMBER = "w-16 shrink-0 text-right text-xs tabular-nums sm:w-20";
const textOf = ({ host, use }: NetworkRow): string => use?.target ?? host;

function Bytes({
  count,
  name,
  className,
}: {
  count: number | null;
  name: string;
  className?: string;
}): ReactNode {
  return (
    <span
      className={clsx(NUMBER, className)}
      title={count === null ? "Not counted" : `${formatCount(count)} bytes`}
    >
      {count === null ? "–" : formatBytes(count)} <span className="sr-only">{name}</span>
    </span>
  );
}

const Line = memo(function Line({ node, closed }: RowProps<NetworkRow>): ReactNode {
  const { use, label, attempts, blocked, unblocked, sent, received } = node.row;
  return (
    <>
      <span className={clsx("truncate", !use && "font-medium")}>
        {use ? label : <Code limit={90}>{label}</Code>}
      </span>
      <Marks node={node} closed={closed} />
      {(use || closed) && unblocked > 0 && <Badge tone="high">Not blocked</Badge>}
      {(use || closed) && blocked > 0 && (
        <span className="text-xs text-muted max-sm:hidden">
          {blocked === attempts ? "Blocked" : `${formatCount(blocked)} blocked`}
        </span>
      )}
      <span className={clsx("ml-auto flex gap-2", use && "text-muted")}>
        <span className={clsx(NUMBER, "max-sm:hidden")}>
          {formatCount(attempts)} <span className="sr-only">attempts</span>
        </span>
        <Bytes count={sent} name="sent" />
        <Bytes count={received} name="received" className="max-sm:hidden" />
      </span>
    </>
  );
});

export function NetworkView({ run, uses }: { run: RunFrame; uses: NetworkUse[] }): ReactNode {
  const [opened, setOpened] = useState<NetworkUse>();
  const rows = useMemo(() => networkRows(uses), [uses]);
  const { matching, controls } = useRowFilter(rows, {
    placeholder: "Host or port",
    total: uses.length,
    hasBaseline: run.hasBaseline,
    textOf,
  });
  return (
    <>
      <VirtualTree
        label="Network"
        rows={matching}
        Content={Line}
        toolbar={controls}
        onOpen={({ use }) => {
          setOpened(use);
          return use !== undefined;
        }}
        heading={
          <>
            <span className="grow">Host</span>
            <span className={clsx(NUMBER, "max-sm:hidden")}>Attempts</span>
            <span className={NUMBER}>Sent</span>
            <span className={clsx(NUMBER, "max-sm:hidden")}>Received</span>
          </>
        }
      >
        {uses.length > 0
          ? "No host matches. Clear the filter to see them all."
          : "No lookup, connection or listener was recorded."}
      </VirtualTree>
      {uses.some(
        ({ kind, sent, attempts, blocked }) => kind === "net_connect" && sent === null && blocked < attempts,
      ) && (
        <p className="text-xs text-muted">
          Bytes are counted only for connections through the proxy. A dash does not mean that nothing was
          sent.
        </p>
      )}
      {opened && (
        <ExcerptSheet
          run={run}
          title={<Code limit={200}>{opened.target}</Code>}
          span={{ from: opened.firstSeq, to: opened.lastSeq, target_of: opened.firstSeq }}
          onClose={() => setOpened(undefined)}
        />
      )}
    </>
  );
}
