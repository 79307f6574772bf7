import Link from "next/link";
import type { ReactNode } from "react";
import type { CheckFinding, CheckFindings } from "@/lib/console/runs/findings";
import { withTilde } from "@/lib/events/describe";
import { visible } from "@/lib/text/visible";
import { formatCount } from "../format";
import { SeverityBadge } from "../ui/badge";
import { Code, CodeBlock } from "../ui/code";
import { Panel, Section } from "../ui/panel";

const OPEN_AT_FIRST = 4;
const SOURCES = new Map([
  ["scan", "Scan of"],
  ["inspect", "Printed on"],
]);

const numbered = (what: string, value: string | null): string =>
  /^\d{1,15}$/.test(value ?? "") ? `, ${what} ${value}` : "";

function List({ findings, home }: { findings: CheckFinding[]; home: string | null }): ReactNode {
  return (
    <ul className="divide-y">
      {findings.map(
        (
          { severity, count, target, detail: { source, type, message, excerpt, file, cell, line } },
          index,
        ) => (
          <li key={index} className="flex flex-col gap-1.5 px-4 py-3">
            <div className="flex flex-wrap items-baseline justify-between gap-x-4 gap-y-1">
              <p className="min-w-0 wrap-anywhere">
                <SeverityBadge severity={severity} />{" "}
                <bdi>{visible(message ?? type ?? "No reason was given.")}</bdi>
              </p>
              <p className="min-w-0 text-xs text-muted">
                {SOURCES.get(source ?? "")} <Code limit={60}>{withTilde(file ?? target, home)}</Code>
                {numbered("cell", cell)}
                {numbered("line", line)}
                {count > 1 && `, ${formatCount(count)} times`}
              </p>
            </div>
            {excerpt && <CodeBlock>{excerpt}</CodeBlock>}
          </li>
        ),
      )}
    </ul>
  );
}

/** What `--verify` and `--inspect-output` reported. */
export function CheckFindingList({
  findings: { shown, hasMore },
  home,
  allPath,
}: {
  findings: CheckFindings;
  home: string | null;
  allPath: string;
}): ReactNode {
  if (shown.length === 0) return null;
  const rest = shown.slice(OPEN_AT_FIRST);
  const all = (
    <Link href={allPath} prefetch={false} className="text-xs text-muted underline">
      {hasMore ? `More than ${shown.length}: see all` : "As events"}
    </Link>
  );
  return (
    <Section title="Findings" aside={all}>
      <Panel>
        <List findings={shown.slice(0, OPEN_AT_FIRST)} home={home} />
        {rest.length > 0 && (
          <details className="border-t">
            <summary className="cursor-pointer px-4 py-2 text-muted -outline-offset-2">
              {rest.length} more
            </summary>
            <List findings={rest} home={home} />
          </details>
        )}
      </Panel>
    </Section>
  );
}
