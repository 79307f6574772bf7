import type { ReactNode } from "react";
import type { RunDetail } from "@/lib/runs/get";
import { AnalysisLink } from "../events/analysis-link";
import { Command } from "../events/event-facts";
import { formatDuration } from "../format";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Panel } from "../ui/panel";
import { Time } from "../ui/time";
import { LabelsFact } from "./labels";

export function RunFacts({ run }: { run: RunDetail }): ReactNode {
  return (
    <Panel className="grid grid-cols-1 items-start gap-x-8 gap-y-1.5 p-4 lg:grid-cols-[minmax(0,2fr)_minmax(0,1fr)]">
      <Facts>
        <Fact name="Analysis">
          <AnalysisLink id={run.analysis_id} />{" "}
          <Badge tone={run.analysis_status === "active" ? "good" : "critical"}>{run.analysis_status}</Badge>
        </Fact>
        <Fact name="Job">
          <Command argv={run.command} />
        </Fact>
        <Fact name="Scratch">{run.scratch && <Code limit={120}>{run.scratch}</Code>}</Fact>
        <Fact name="Policy">
          {run.policy && (
            <>
              <Code limit={120}>{run.policy.name}</Code>{" "}
              <span className="text-muted">
                <Code limit={20}>{run.policy.hash}</Code>
              </span>
            </>
          )}
        </Fact>
        <Fact name="Host">
          <Code>{run.host}</Code>
        </Fact>
        <LabelsFact labels={run.labels} />
      </Facts>
      <Facts>
        <Fact name="Started">
          <Time iso={run.started_at} />
        </Fact>
        <Fact name="Duration">
          {run.finished_at && formatDuration(Date.parse(run.finished_at) - Date.parse(run.started_at))}
        </Fact>
        <Fact name="Exit status">{run.exit_code}</Fact>
        <Fact name="Mode">{run.mode}</Fact>
        <Fact name="Isolation">{run.isolation && <Code>{run.isolation}</Code>}</Fact>
      </Facts>
    </Panel>
  );
}
