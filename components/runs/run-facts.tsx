import Link from "next/link";
import type { ReactNode } from "react";
import type { RunOverview } from "@/lib/console/runs/overview";
import { hasOnlyImportTimes, isImported } from "@/lib/events/imported";
import { visible } from "@/lib/text/visible";
import { AnalysisName, StatusBadge } from "../events/analysis-name";
import { formatCommand, formatDuration } from "../format";
import { runPath, withQuery } from "../paths";
import { Code } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Panel } from "../ui/panel";
import { Time } from "../ui/time";
import { JobFact } from "./job-fact";
import { LabelsFact } from "./labels";
import { NewMark } from "./marks";
import { ExceptionsFact, PolicyOrigin } from "./policy-facts";
import { SealFact } from "./seal-fact";

const HASH_LENGTH = 12;

/** The collector's sentence begins by naming the level, which is already shown. */
function withoutLead(reason: string, level: string | null): string {
  const lead = `Isolation is ${level}, `;
  return `· ${reason.startsWith(lead) ? reason.slice(lead.length) : reason}`;
}

export function RunFacts({ run, baseline, isolationReason }: RunOverview): ReactNode {
  const changed = (valueOf: (of: NonNullable<typeof baseline>) => unknown): ReactNode =>
    baseline && valueOf(baseline) !== valueOf(run) && <NewMark>Changed</NewMark>;
  const allUntimed = hasOnlyImportTimes(run);
  const imported = isImported(run);
  // A watch ends with 0 however its job ended.
  const hasStatus =
    run.exit_code !== null && !(run.exit_code === 0 && /^(sensors|sampled)$/.test(run.isolation ?? ""));
  return (
    <Panel className="grid grid-cols-1 items-start gap-x-8 gap-y-1.5 p-4 lg:grid-cols-[minmax(0,3fr)_minmax(0,2fr)]">
      <Facts>
        <Fact name="Analysis">
          <AnalysisName id={run.analysis_id} /> <StatusBadge status={run.analysis_status} />
        </Fact>
        <JobFact run={run} limit={140}>
          {changed((of) => formatCommand(of.command))}
        </JobFact>
        <Fact name="Policy">
          {run.policy && (
            <>
              <Link
                href={withQuery(runPath(run.id), { view: "policy" })}
                prefetch={false}
                scroll={false}
                className="link"
              >
                <Code limit={80}>{run.policy.name}</Code>
              </Link>{" "}
              <span className="text-muted">
                · <PolicyOrigin policy={run.policy} /> <Code>{run.policy.hash.slice(0, HASH_LENGTH)}</Code>
                {run.policy.assignment && (
                  <>
                    , assigned to <Code>{run.policy.assignment}</Code>
                  </>
                )}
              </span>{" "}
              {changed((of) => of.policy?.hash)}
            </>
          )}
        </Fact>
        <ExceptionsFact exceptions={run.exceptions} />
        {!imported && (
          <Fact name="Isolation">
            <Code limit={40}>{run.isolation ?? "not reported"}</Code> {changed((of) => of.isolation)}{" "}
            {isolationReason && (
              <bdi className="text-muted">{visible(withoutLead(isolationReason, run.isolation))}</bdi>
            )}
          </Fact>
        )}
        <LabelsFact run={run} />
      </Facts>
      <Facts>
        <Fact name={imported ? "From" : "Started"}>
          <Time iso={run.started_at} />
          {allUntimed && <span className="text-muted"> (the import’s time)</span>}
          {run.finished_at &&
            !allUntimed &&
            `, for ${formatDuration(Date.parse(run.finished_at) - Date.parse(run.started_at))}`}
          {hasStatus && `; exit status ${run.exit_code}`}
        </Fact>
        <Fact name="Host">
          <Code limit={80}>{run.host}</Code>
        </Fact>
        <Fact name="Scratch">{run.scratch && <Code limit={48}>{run.scratch}</Code>}</Fact>
        {run.status === "finished" && <SealFact runId={run.id} eventCount={run.event_count} />}
        {!imported && (
          <Fact name="New since">
            {baseline ? (
              <Link href={runPath(baseline.id)} prefetch={false} className="link">
                The clean run of <Time iso={baseline.started_at} />
              </Link>
            ) : (
              <span className="text-muted">No earlier clean run to compare with</span>
            )}
          </Fact>
        )}
      </Facts>
    </Panel>
  );
}
