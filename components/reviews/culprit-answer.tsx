import Link from "next/link";
import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import { isImported } from "@/lib/events/imported";
import type { StoredEvent } from "@/lib/events/stored";
import { counted } from "@/lib/text/counted";
import { formatCommand } from "../format";
import { runPath } from "../paths";
import { JobFact } from "../runs/job-fact";
import { outcomeOf } from "../runs/outcome";
import { Code } from "../ui/code";
import { Fact } from "../ui/facts";
import { Answer } from "./answer";

const COMMAND_LIMIT = 160;

function CauseFacts({ cause: { raw_detail, pid, rule }, run }: { cause: StoredEvent; run: Run }): ReactNode {
  // Any sender may have filled in the detail, so its declared types are not to be trusted.
  const argv: unknown = raw_detail?.argv ?? [raw_detail?.program];
  const words = Array.isArray(argv) ? argv.filter((word) => typeof word === "string") : [];
  const entry = raw_detail?.rule_entry;
  const isSourcesRule = isImported(run) && raw_detail?.judged_by !== "policy";
  return (
    <>
      <Fact name="Process">
        {words.length > 0 && <Code limit={COMMAND_LIMIT}>{formatCommand(words)}</Code>}{" "}
        <span className="whitespace-nowrap text-muted">
          {pid === undefined ? "pid not recorded" : `pid ${pid}`}
        </span>
      </Fact>
      <Fact name="Rule">
        {rule ? <Code limit={80}>{rule}</Code> : <span className="text-muted">Not recorded</span>}
        {typeof entry === "string" && (
          <>
            : <Code limit={60}>{entry}</Code>
          </>
        )}
        {run.policy && !isSourcesRule && (
          <span className="text-muted">
            {" "}
            in <Code limit={40}>{run.policy.name}</Code>
          </span>
        )}
      </Fact>
    </>
  );
}

interface Props {
  cause: StoredEvent | null;
  run: Run;
  runIds: string[];
}

export function CulpritAnswer({ cause, run, runIds }: Props): ReactNode {
  const others = runIds.filter((id) => id !== run.id);
  return (
    <Answer title={cause ? "What did it" : "The latest run"}>
      <dl className="grid grid-cols-[3.75rem_minmax(0,1fr)] items-baseline gap-x-2 gap-y-1.5">
        {cause && <CauseFacts cause={cause} run={run} />}
        <JobFact run={run} limit={COMMAND_LIMIT} />
        <Fact name="Run">
          <Link href={runPath(run.id)} prefetch={false} className="link">
            {outcomeOf(run).label}
          </Link>{" "}
          on <Code limit={60}>{run.host}</Code>
        </Fact>
        <Fact name="Also">
          {others.length > 0 && (
            <span className="flex flex-wrap gap-x-2">
              {counted(others.length, "more run")}:
              {others.slice(-8).map((id) => (
                <Link key={id} href={runPath(id)} prefetch={false} className="link">
                  <Code>{id.slice(0, 8)}</Code>
                </Link>
              ))}
            </span>
          )}
        </Fact>
      </dl>
    </Answer>
  );
}
