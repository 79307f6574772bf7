"use client";

import { clsx } from "clsx";
import { useRouter } from "next/navigation";
import { Fragment, memo, type ReactNode, useMemo, useState, useTransition } from "react";
import type { FileQuery, FileUse, RunFiles } from "@/lib/console/runs/files";
import { counted } from "@/lib/text/counted";
import { formatCount } from "../format";
import { runPath, withQuery } from "../paths";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { SearchBox } from "../ui/search-box";
import { ExcerptSheet } from "./excerpt-sheet";
import { type FileRow, fileRows } from "./file-rows";
import type { RunFrame } from "./frame";
import { Marks } from "./marks";
import type { OutlineNode } from "./outline";
import { ShowOnly } from "./show-only";
import { type RowProps, VirtualTree } from "./virtual-tree";

const FEW_ROWS = 12;
const NUMBER = "w-12 shrink-0 text-right text-xs tabular-nums sm:w-20";

const isNotable = ({ worstBelow, newBelow, descendants }: OutlineNode): boolean =>
  worstBelow !== undefined || newBelow || descendants <= FEW_ROWS;

const Line = memo(function Line({ node, closed }: RowProps<FileRow>): ReactNode {
  const { name, use, reads, writes } = node.row;
  return (
    <>
      <span className={clsx("truncate", !use && "text-muted")}>
        <Code limit={90}>{node.descendants > 0 ? `${name}/` : name}</Code>
      </span>
      {closed && <span className="text-xs text-muted">+{formatCount(node.descendants)}</span>}
      <Marks node={node} closed={closed} newLabel={use?.novelty === "write" ? "Newly written" : undefined} />
      {use?.absent && <span className="text-xs text-muted max-sm:hidden">not found</span>}
      {use && use.denied > 0 && !use.worst && <Badge>Denied</Badge>}
      <span className={clsx(NUMBER, "ml-auto text-muted")}>
        {reads > 0 && (
          <>
            {formatCount(reads)} <span className="sr-only">reads</span>
          </>
        )}
      </span>
      <span className={NUMBER}>
        {writes > 0 && (
          <>
            {formatCount(writes)} <span className="sr-only">writes</span>
          </>
        )}
      </span>
    </>
  );
});

/** The server filters, because it may hold more paths than it has sent. */
export function FileView({
  run,
  files,
  totals,
  folded,
  query,
}: { run: RunFrame; query: FileQuery } & Omit<RunFiles, "eventsCut">): ReactNode {
  const router = useRouter();
  const [loading, startLoading] = useTransition();
  const [opened, setOpened] = useState<FileUse>();
  const rows = useMemo(() => fileRows(files), [files]);
  const isFiltered = Boolean(query.q || query.only);
  const change = (changes: FileQuery): void =>
    startLoading(() =>
      router.push(withQuery(runPath(run.id), { view: "files", ...query, ...changes }), { scroll: false }),
    );
  return (
    <div aria-busy={loading} className={clsx(loading && "cursor-progress opacity-60")}>
      {run.hasBaseline && folded.length > 0 && (
        <p className="mb-2 text-muted">
          Not compared:{" "}
          {counted(
            folded.reduce((sum, { count }) => sum + count, 0),
            "attempt",
          )}{" "}
          under{" "}
          {folded.map(({ path }, index) => (
            <Fragment key={path}>
              {index > 0 && ", "}
              <Code limit={40}>{path}</Code>
            </Fragment>
          ))}
          . They were counted without their paths, so any of them may be new.
        </p>
      )}
      <VirtualTree<FileRow>
        label="Files"
        rows={rows}
        Content={Line}
        startsOpen={isFiltered ? undefined : isNotable}
        onOpen={({ use }) => {
          setOpened(use);
          return use !== undefined;
        }}
        toolbar={
          <>
            <SearchBox label="Part of a path" value={query.q ?? ""} onCommit={(q) => change({ q })} />
            <ShowOnly<FileQuery["only"]>
              value={query.only}
              onChange={(only) => change({ only })}
              choices={[
                { value: undefined, label: "All", count: totals.all },
                { value: "violations", label: "Violations", count: totals.violations },
                {
                  value: "new",
                  label: "New",
                  count: run.hasBaseline ? totals.new : undefined,
                  isLeast: folded.length > 0,
                },
                { value: "written", label: "Written", count: totals.written },
              ]}
            />
          </>
        }
        heading={
          <>
            <span className="grow">Path</span>
            <span className={NUMBER}>Reads</span>
            <span className={NUMBER}>Writes</span>
          </>
        }
      >
        {isFiltered
          ? "No recorded path matches. Clear the filter to see them all."
          : "No use of a file was recorded."}
      </VirtualTree>
      {opened && (
        <ExcerptSheet
          run={run}
          title={<Code limit={200}>{opened.path}</Code>}
          span={{ from: opened.firstSeq, to: opened.lastSeq, target_of: opened.firstSeq }}
          onClose={() => setOpened(undefined)}
        />
      )}
    </div>
  );
}
