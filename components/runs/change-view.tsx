import { FileDiff } from "lucide-react";
import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import type { RunChanges } from "@/lib/events/types";
import { formatCount } from "../format";
import { Code, CodeBlock } from "../ui/code";
import { EmptyState } from "../ui/empty-state";
import { Notice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { ChangeRow } from "./change-row";

/** With more than this, a page of open diffs would bury the list. */
const MAX_OPEN_DIFFS = 10;

function Snapshots({ run, changes: { before, after, kept } }: { run: Run; changes: RunChanges }): ReactNode {
  const commands = [
    after && kept && ["Get the final state", `export ${after} final-state.snapshot`],
    after && ["See every change", `diff --patch ${before} ${after}`],
    ["Undo the run", `restore ${before}`],
  ].filter((each) => Array.isArray(each));
  return (
    <Panel className="flex flex-col gap-3 p-4">
      <p>
        {after && kept ? (
          <>
            <span className="font-medium">The final state is kept for review</span> as snapshot{" "}
            <Code>{after}</Code>.
          </>
        ) : (
          "The snapshots stay until they are cleaned up."
        )}{" "}
        On <Code limit={80}>{run.host}</Code>, as the user who ran the job:
      </p>
      <dl className="grid items-center gap-x-4 gap-y-1.5 sm:grid-cols-[auto_1fr]">
        {commands.map(([purpose, command]) => (
          <div key={purpose} className="contents">
            <dt className="text-muted">{purpose}</dt>
            <dd className="min-w-0">
              <CodeBlock>{`sandbox-audit workspace ${command}`}</CodeBlock>
            </dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}

function ChangeList({ changes: { added, modified, deleted, files } }: { changes: RunChanges }): ReactNode {
  const total = added + modified + deleted;
  if (total + files.length === 0) return <p>The job left its scratch folder as it found it.</p>;
  const isOpen = files.filter(({ diff }) => diff).length <= MAX_OPEN_DIFFS;
  return (
    <>
      <p>
        In its scratch folder the job added {formatCount(added)}, modified {formatCount(modified)} and deleted{" "}
        {formatCount(deleted)}.{" "}
        <span className="text-muted">
          {files.length < total && `${formatCount(files.length)} of them are listed, from the top down. `}
          Secrets are redacted.
        </span>
      </p>
      <Panel>
        <ul aria-label="Changes" className="divide-y">
          {files.map((file, index) => (
            <ChangeRow key={index} file={file} isOpen={isOpen} />
          ))}
        </ul>
      </Panel>
    </>
  );
}

export function ChangeView({ run, changes }: { run: Run; changes: RunChanges | null }): ReactNode {
  if (!changes) {
    return (
      <EmptyState icon={FileDiff} title="No changes were recorded">
        <p>
          <Code>run --snapshot</Code> sends what a job changed in its folder when the run ends.
        </p>
      </EmptyState>
    );
  }
  return (
    <>
      {changes.after ? (
        <ChangeList changes={changes} />
      ) : (
        <Notice tone="medium" title="The final snapshot could not be taken, so the changes are unknown" />
      )}
      <Snapshots run={run} changes={changes} />
    </>
  );
}
