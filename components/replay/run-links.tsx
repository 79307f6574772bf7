import Link from "next/link";
import type { ReactNode } from "react";
import type { RunExample } from "@/lib/console/policies/replay/report";
import { formatCount } from "../format";
import { runPath } from "../paths";
import { Code } from "../ui/code";

export function RunLink({ run }: { run: RunExample }): ReactNode {
  return (
    <Link href={runPath(run.run_id)} prefetch={false} className="text-accent underline underline-offset-2">
      <Code limit={36}>{run.analysis_id}</Code>{" "}
      <span className="text-xs tabular-nums">{run.run_id.slice(0, 8)}</span>
    </Link>
  );
}

/** A few of `total` runs. */
export function RunLinks({ examples, total }: { examples: RunExample[]; total: number }): ReactNode {
  return (
    <ul aria-label="Example runs" className="flex flex-wrap items-baseline gap-x-3 text-xs leading-6">
      {examples.map((run) => (
        <li key={run.run_id}>
          <RunLink run={run} />
        </li>
      ))}
      {total > examples.length && (
        <li className="text-muted">and {formatCount(total - examples.length)} more</li>
      )}
    </ul>
  );
}
