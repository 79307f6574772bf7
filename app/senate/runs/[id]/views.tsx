import { Activity, FileQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { formatCount } from "@/components/format";
import { eventsPath } from "@/components/paths";
import { AccessView } from "@/components/runs/access-view";
import { ActivityLanes } from "@/components/runs/activity-lanes";
import { ChangeView } from "@/components/runs/change-view";
import { FileView } from "@/components/runs/file-view";
import { frameOf } from "@/components/runs/frame";
import { NetworkView } from "@/components/runs/network-view";
import { processRows } from "@/components/runs/process-rows";
import { ProcessView } from "@/components/runs/process-view";
import { ResourceFigures } from "@/components/runs/resource-figures";
import { ResourcePlots } from "@/components/runs/resource-plots";
import { StepList } from "@/components/runs/step-list";
import { ButtonLink } from "@/components/ui/button";
import { Code, CodeBlock } from "@/components/ui/code";
import { EmptyState } from "@/components/ui/empty-state";
import { Fact, Facts } from "@/components/ui/facts";
import { Notice } from "@/components/ui/notice";
import { Panel } from "@/components/ui/panel";
import type { Context } from "@/lib/console/base/context";
import type { Run } from "@/lib/console/records/run";
import { getRunAccess } from "@/lib/console/runs/access";
import { getRunChanges } from "@/lib/console/runs/changes";
import { MAX_EVENTS_READ, violationSeverities } from "@/lib/console/runs/event-sql";
import { type FileQuery, getRunFiles } from "@/lib/console/runs/files";
import { getRunNetwork } from "@/lib/console/runs/network";
import type { RunOverview } from "@/lib/console/runs/overview";
import { getRunProcesses } from "@/lib/console/runs/processes";
import { getRunTimeline } from "@/lib/console/runs/timeline";

interface Props extends RunOverview {
  ctx: Context;
  query: FileQuery;
}

const FIRST_EVENTS = `the first ${formatCount(MAX_EVENTS_READ)}`;

/** Says what a view leaves out, if anything. */
function Cuts({ run, children }: { run: Run; children: (string | false | undefined)[] }): ReactNode {
  const cuts = children.filter(Boolean);
  if (cuts.length === 0) return null;
  const everything = eventsPath({ analysis_id: run.analysis_id, run_id: run.id });
  return (
    <Notice
      tone="low"
      title="This view shows part of a large run"
      action={
        <ButtonLink href={everything} prefetch={false}>
          Search its events
        </ButtonLink>
      }
    >
      {cuts.join(" ")}
    </Notice>
  );
}

async function Processes({ ctx, run, baseline }: Props): Promise<ReactNode> {
  const tree = await getRunProcesses(ctx, run, baseline);
  const frame = frameOf(run, baseline);
  const rows = processRows(tree, frame.start);
  const lengthMs = rows.reduce(
    (longest, row) => Math.max(longest, "pid" in row ? (row.end ?? row.start) : 1),
    Date.parse(run.finished_at ?? run.last_heard_at) - frame.start,
  );
  return (
    <>
      <Cuts run={run}>
        {tree.processesCut && "Later processes are left out, except those with a violation."}
        {tree.violationsCut && "Only the worst and earliest violations are shown."}
      </Cuts>
      <ProcessView run={frame} rows={rows} lengthMs={Math.max(lengthMs, 1)} />
    </>
  );
}

async function Timeline({ ctx, run, baseline }: Props): Promise<ReactNode> {
  const timeline = await getRunTimeline(ctx, run);
  return (
    <>
      <Cuts run={run}>
        {timeline.activityCut && `The bars count ${FIRST_EVENTS} events.`}
        {timeline.stepsCut && "The list has the earliest steps, and the worst violations of the whole run."}
      </Cuts>
      <ActivityLanes run={run} timeline={timeline} />
      <StepList
        run={frameOf(run, baseline)}
        steps={timeline.steps}
        violationSeverities={violationSeverities(run)}
      />
    </>
  );
}

async function Files({ ctx, run, baseline, query }: Props): Promise<ReactNode> {
  const { files, totals, folded, eventsCut } = await getRunFiles(ctx, run, baseline, query);
  const total = totals[query.only ?? "all"];
  return (
    <>
      <Cuts run={run}>
        {files.length < total &&
          `It has ${formatCount(files.length)} of ${formatCount(total)} paths: violations first, then what is new, then what was written.`}
        {eventsCut &&
          `It counts ${FIRST_EVENTS} file events, and later violations. A search covers the whole run.`}
        {baseline &&
          baseline.event_count > MAX_EVENTS_READ &&
          `“New” is judged by ${FIRST_EVENTS} file events of the clean run.`}
      </Cuts>
      <FileView run={frameOf(run, baseline)} files={files} totals={totals} folded={folded} query={query} />
    </>
  );
}

async function Changes({ ctx, run }: Props): Promise<ReactNode> {
  return <ChangeView run={run} changes={(await getRunChanges(ctx, run.id)).changes} />;
}

async function Network({ ctx, run, baseline }: Props): Promise<ReactNode> {
  const { uses, cut } = await getRunNetwork(ctx, run, baseline);
  return (
    <>
      <Cuts run={run}>{[cut && "Some connections are left out, so the totals may be too low."]}</Cuts>
      <NetworkView run={frameOf(run, baseline)} uses={uses} />
    </>
  );
}

function Resources({ run: { resources, status } }: Props): ReactNode {
  if (!resources) {
    return (
      <EmptyState icon={Activity} title="No resource figures">
        <p>
          {status === "running"
            ? "They arrive when the run finishes."
            : "The sender of this run reported none."}
        </p>
      </EmptyState>
    );
  }
  return (
    <>
      <ResourceFigures resources={resources} />
      {resources.samples.length > 1 ? (
        <ResourcePlots samples={resources.samples} />
      ) : (
        <EmptyState icon={Activity} title="Too short to plot">
          <p>Memory and CPU are sampled once a second. The figures above cover the whole run.</p>
        </EmptyState>
      )}
    </>
  );
}

async function Access({ ctx, run }: Props): Promise<ReactNode> {
  return <AccessView run={run} access={await getRunAccess(ctx, run)} />;
}

function Policy({ run: { policy, quarantine_at } }: Props): ReactNode {
  if (!policy) {
    return (
      <EmptyState icon={FileQuestion} title="No policy was reported">
        <p>
          A sender can include it as <Code>run.policy</Code> in any batch.
        </p>
      </EmptyState>
    );
  }
  return (
    <Panel className="flex flex-col gap-4 p-4">
      <Facts>
        <Fact name="Name">
          <Code limit={240}>{policy.name}</Code>
        </Fact>
        <Fact name="Version">
          <Code limit={240}>{policy.hash}</Code>
        </Fact>
        <Fact name="Quarantines">At {quarantine_at} severity and above</Fact>
      </Facts>
      <CodeBlock>{policy.yaml}</CodeBlock>
    </Panel>
  );
}

export const VIEW_NAMES = [
  "processes",
  "timeline",
  "files",
  "changes",
  "network",
  "resources",
  "access",
  "policy",
] as const;

export const VIEWS: Record<
  (typeof VIEW_NAMES)[number],
  { label: string; View(props: Props): ReactNode | Promise<ReactNode> }
> = {
  processes: { label: "Processes", View: Processes },
  timeline: { label: "Timeline", View: Timeline },
  files: { label: "Files", View: Files },
  changes: { label: "Changes", View: Changes },
  network: { label: "Network", View: Network },
  resources: { label: "Resources", View: Resources },
  access: { label: "Access", View: Access },
  policy: { label: "Policy", View: Policy },
};
