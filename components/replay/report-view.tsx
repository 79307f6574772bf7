import type { ReactNode } from "react";
import type {
  BlindSpot,
  Change,
  ChangedRuns,
  ChangeGroup,
  ReplayReport,
  Unjudged,
} from "@/lib/console/policies/replay/report";
import { EXCEPTION_RULE } from "@/lib/policy/exception";
import { counted } from "@/lib/text/counted";
import { formatCount } from "../format";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Notice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { Time } from "../ui/time";
import { CauseLine, LINE } from "./cause-line";
import { RunLink, RunLinks } from "./run-links";
import { summarise } from "./summary";

const BLIND_SPOT_TITLES: Record<BlindSpot, string> = {
  cut_short: "Cut short",
  unfinished: "Not finished",
  incomplete: "Events missing",
  sampled: "Only sampled",
  policy_unreadable: "Policy unreadable",
  run_unreadable: "Run unreadable",
  folded: "Folded attempts",
  address_unknown: "Address not known",
  name_unknown: "Name not known",
  redacted: "Redacted targets",
  link: "Reached through a link",
  context_missing: "Folders not recorded",
  not_reproduced: "Decided by something else",
  no_policy_meaning: "No policy meaning",
};

const ROW = "flex flex-col gap-1 px-3 py-2";

export function ReplayReportView({ report }: { report: ReplayReport }): ReactNode {
  const { tone, sentence } = summarise(report);
  const changes = (change: Change, title: string, total: number): ReactNode => (
    <Changes title={title} total={total} groups={report.changes.filter((group) => group.change === change)} />
  );
  return (
    <div className="flex min-w-0 flex-col gap-4">
      <Notice role="status" tone={tone} title={sentence}>
        {report.runs === 0
          ? "Once jobs have run under this policy, a replay shows what a change would do to them."
          : `${counted(report.events, "recorded event")} replayed.`}
      </Notice>
      <Runs title="Would have been quarantined" changed={report.would_quarantine} />
      <Runs title="Would have been spared" changed={report.would_spare} />
      {changes("denied", "Newly denied", report.newly_denied)}
      {changes("allowed", "Newly allowed", report.newly_allowed)}
      {changes("raised", "Now severe enough to quarantine", report.severity_raised)}
      {changes("lowered", "No longer severe enough to quarantine", report.severity_lowered)}
      {report.unjudged.length > 0 && (
        <Part title="What replay cannot judge">
          {report.unjudged.map((unjudged) => (
            <BlindSpotRow key={unjudged.reason} unjudged={unjudged} />
          ))}
        </Part>
      )}
    </div>
  );
}

/** Not a landmark, since a page may show several reports. */
function Part({ title, aside, children }: { title: string; aside?: string; children: ReactNode }): ReactNode {
  return (
    <div className="flex min-w-0 flex-col gap-1.5">
      <div className="flex flex-wrap items-baseline justify-between gap-x-4">
        <h3 className="font-semibold">{title}</h3>
        {aside && <span className="text-xs text-muted">{aside}</span>}
      </div>
      <Panel>
        <ul aria-label={title} className="divide-y">
          {children}
        </ul>
      </Panel>
    </div>
  );
}

function Rest({ children }: { children: string }): ReactNode {
  return <li className="px-3 py-2 text-xs text-muted">and {children}</li>;
}

function Runs({ title, changed }: { title: string; changed: ChangedRuns }): ReactNode {
  if (changed.runs === 0) return null;
  const rest = changed.runs - changed.examples.length;
  return (
    <Part
      title={title}
      aside={`${formatCount(changed.enforced)} enforced, ${counted(changed.dry_runs, "dry run")}`}
    >
      {changed.examples.map((run) => (
        <li key={run.run_id} className={ROW}>
          <div className={LINE}>
            <RunLink run={run} />
            {run.mode === "dry-run" && <Badge>Dry run</Badge>}
            <span className="text-xs text-muted">
              on <Code limit={32}>{run.host}</Code>, <Time iso={run.started_at} />
            </span>
          </div>
          <CauseLine cause={run.cause} />
        </li>
      ))}
      {rest > 0 && <Rest>{counted(rest, "more run")}</Rest>}
    </Part>
  );
}

const sumOf = (items: { count: number }[]): number => items.reduce((sum, { count }) => sum + count, 0);
const extent = ({ count, runs }: { count: number; runs: number }, noun = "attempt"): string =>
  `${counted(count, noun)} in ${counted(runs, "run")}`;

function Changes({
  title,
  total,
  groups,
}: {
  title: string;
  total: number;
  groups: ChangeGroup[];
}): ReactNode {
  if (total === 0) return null;
  const rest = total - sumOf(groups);
  return (
    <Part title={title} aside={counted(total, "attempt")}>
      {groups.map((group, index) => (
        <Group key={index} group={group} />
      ))}
      {rest > 0 && <Rest>{`${counted(rest, "attempt")} under other rules`}</Rest>}
    </Part>
  );
}

function Group({ group }: { group: ChangeGroup }): ReactNode {
  const rest = group.count - sumOf(group.targets);
  return (
    <li>
      <div className={`${LINE} justify-between bg-sunken px-3 py-1.5`}>
        <span className="min-w-0 font-medium">
          {group.rule === EXCEPTION_RULE ? (
            "By an exception"
          ) : (
            <Code limit={120}>{group.entry === null ? group.rule : `${group.rule}: ${group.entry}`}</Code>
          )}
        </span>
        <span className="text-xs text-muted">{extent(group)}</span>
      </div>
      <ul className="divide-y">
        {group.targets.map((target, index) => (
          <li key={index} className={ROW}>
            <CauseLine cause={target}>
              <span className="text-xs text-muted">
                {extent(target)}
                {![target.severity, "info"].includes(target.recorded_severity) &&
                  `, was ${target.recorded_severity}`}
              </span>
            </CauseLine>
            <RunLinks examples={target.examples} total={target.runs} />
          </li>
        ))}
        {rest > 0 && <Rest>{`${counted(rest, "attempt")} on other targets`}</Rest>}
      </ul>
    </li>
  );
}

function BlindSpotRow({ unjudged }: { unjudged: Unjudged }): ReactNode {
  const { reason, message, count, runs, examples } = unjudged;
  const isRoutine = reason === "no_policy_meaning";
  const target = examples[0]?.target;
  return (
    <li className={ROW}>
      <div className={`${LINE} justify-between`}>
        <span className="font-medium">{BLIND_SPOT_TITLES[reason]}</span>
        <span className="text-xs text-muted">
          {count > 0 ? extent(unjudged, "event") : counted(runs, "run")}
        </span>
      </div>
      <p className="text-muted">
        {message}
        {!isRoutine && target && (
          <>
            {" "}
            For example, <Code limit={60}>{target}</Code>.
          </>
        )}
      </p>
      {!isRoutine && <RunLinks examples={examples} total={runs} />}
    </li>
  );
}
