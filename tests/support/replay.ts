import type { PolicyException } from "@/lib/policy/exception";
import { Judges } from "@/lib/policy/recorded/judges";
import type { ReplayReport } from "@/lib/console/policies/replay/report";
import { RunReplay } from "@/lib/console/policies/replay/run-replay";
import type { ReplayedEvent, ReplayedRun } from "@/lib/console/policies/replay/stored";
import { Tally } from "@/lib/console/policies/replay/tally";

export interface Recording {
  run: Partial<ReplayedRun>;
  yaml: string;
  events: ReplayedEvent[];
}

/** Replays one run with no database. */
export function replayRecording(
  { run, yaml, events }: Recording,
  draft: string,
  exceptions: PolicyException[] = [],
) {
  const tally = new Tally();
  const at = new Date(0);
  const replay = new RunReplay(
    {
      id: "run",
      analysisId: "analysis",
      host: "worker.test",
      mode: "enforce",
      startedAt: at,
      finishedAt: at,
      eventCount: events.length,
      ...run,
    },
    { draft: new Judges(draft), own: Judges.ofRecorded(yaml), exceptions },
    tally,
  );
  for (const event of events) replay.take(event);
  replay.finish();
  return tally.report();
}

/** The figures of a report that are not zero. A blind spot gives its events, or else its runs. */
export function effectsOf(report: ReplayReport): Record<string, number> {
  const figures = {
    denied: report.newly_denied,
    allowed: report.newly_allowed,
    raised: report.severity_raised,
    lowered: report.severity_lowered,
    quarantined: report.would_quarantine.runs,
    spared: report.would_spare.runs,
    ...Object.fromEntries(report.unjudged.map(({ reason, count, runs }) => [reason, count || runs])),
  };
  return Object.fromEntries(
    Object.entries(figures).filter(([name, figure]) => figure > 0 && name !== "no_policy_meaning"),
  );
}
