import type { ReactNode } from "react";
import { CheckFindingList } from "@/components/events/check-findings";
import { ExceptionList } from "@/components/exceptions/exception-list";
import { ImportNotice } from "@/components/imports/import-notice";
import { eventsPath } from "@/components/paths";
import { CulpritAnswer } from "@/components/reviews/culprit-answer";
import { DecisionPanel } from "@/components/reviews/decision-panel";
import { ExposureAnswer } from "@/components/reviews/exposure-answer";
import { History, LatestComment } from "@/components/reviews/history";
import { LeadUpAnswer } from "@/components/reviews/lead-up-answer";
import { PrecedentsAnswer } from "@/components/reviews/precedents-answer";
import { RerunOutlook, RerunWarning } from "@/components/reviews/rerun-warning";
import { RunCapture } from "@/components/reviews/run-capture";
import { TaskHeader } from "@/components/reviews/task-header";
import type { Scope } from "@/components/reviews/task-path";
import { TaskStepper } from "@/components/reviews/task-stepper";
import { TaskWarnings } from "@/components/reviews/task-warnings";
import { VerdictSummary } from "@/components/reviews/verdict-summary";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { Panel, Section } from "@/components/ui/panel";
import { listAssignableUsers } from "@/lib/console/access/users/list-assignable";
import type { Context } from "@/lib/console/base/context";
import { hasRole } from "@/lib/console/base/roles";
import { getEvidence } from "@/lib/console/reviews/evidence";
import { listExceptions } from "@/lib/console/reviews/exceptions/list";
import { getReviewHistory } from "@/lib/console/reviews/history";
import { getNeighbours } from "@/lib/console/reviews/neighbours";
import type { ReviewWithRerun } from "@/lib/console/reviews/rerun";
import { getRunCapture } from "@/lib/console/runs/capture";
import { getRun } from "@/lib/console/runs/get";
import { isImported } from "@/lib/events/imported";

export async function TaskView({
  ctx,
  task,
  scope,
}: {
  ctx: Context;
  task: ReviewWithRerun;
  scope: Scope;
}): Promise<ReactNode> {
  const [run, capture, evidence, { siblings, upcoming, ...place }, { history }, users, { exceptions }] =
    await Promise.all([
      getRun(ctx, task.run_id),
      getRunCapture(ctx, task.run_id),
      getEvidence(ctx, task.id),
      getNeighbours(ctx, task, scope.assignee),
      getReviewHistory(ctx, task.id),
      listAssignableUsers(ctx),
      listExceptions(ctx, { review_id: task.id }),
    ]);
  const { cause } = task;
  const isOpen = task.status === "open";
  return (
    <>
      <TaskHeader task={task} run={run} scope={scope}>
        <TaskStepper {...place} scope={scope} />
      </TaskHeader>
      {isImported(run) && <ImportNotice run={run} />}
      <TaskWarnings task={task} home={run.home} others={evidence.otherViolations} history={history} />
      <RerunWarning tasks={[task]} canPropose={hasRole(ctx.actor, "reviewer")} />
      <div className="grid grid-cols-1 items-start gap-x-4 gap-y-5 lg:grid-cols-[minmax(0,1fr)_21rem] lg:grid-rows-[auto_1fr]">
        <Panel className="grid grid-cols-1 gap-px bg-line! md:grid-cols-2">
          <CulpritAnswer cause={cause} run={run} runIds={evidence.runIds} />
          <ExposureAnswer evidence={evidence} home={run.home} />
          <LeadUpAnswer events={evidence.leadUp} cause={cause} run={run} />
          <PrecedentsAnswer precedents={evidence.precedents} hasCause={cause !== null} />
        </Panel>
        <Panel role="region" aria-label="Decision" className="p-4 lg:sticky lg:top-4 lg:row-span-2">
          <RerunOutlook task={task} imported={isImported(run)} />
          {hasRole(ctx.actor, "reviewer") ? (
            <DecisionPanel
              task={task}
              reviewerId={ctx.actor.id}
              users={users}
              siblings={siblings}
              upcoming={upcoming}
              scope={scope}
            >
              <VerdictSummary task={task} />
            </DecisionPanel>
          ) : isOpen ? (
            <p className="text-muted">Waiting for a verdict. Giving one needs the reviewer role.</p>
          ) : (
            <VerdictSummary task={task} />
          )}
          <LatestComment entries={history} />
        </Panel>
        <div className="flex min-w-0 flex-col gap-5">
          <CheckFindingList
            findings={evidence.checkFindings}
            home={run.home}
            allPath={eventsPath({ analysis_id: run.analysis_id, kind: "finding" })}
          />
          {exceptions.length > 0 && (
            <Section title="Exceptions">
              <ExceptionList exceptions={exceptions} linksTask={false} />
            </Section>
          )}
          <RunCapture run={run} capture={capture} />
          <History entries={history} />
        </div>
      </div>
      {isOpen && evidence.exposure.gaps.includes("unfinished") && <AutoRefresh />}
    </>
  );
}
