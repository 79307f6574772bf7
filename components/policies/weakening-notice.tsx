import { type ReactNode, useMemo } from "react";
import type { ReplayReport } from "@/lib/console/policies/replay/report";
import { weakenings } from "@/lib/policy/lint/weakenings";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { ifReadable } from "@/lib/policy/recorded/unreadable";
import { type Policy, resolvePolicy } from "@/lib/policy/resolve";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { Notice } from "../ui/notice";

export interface Change {
  /** Set when it is for the jobs with this label alone. */
  label?: string;
  /** Empty for a new policy, which no job is under yet. */
  before: string;
  after: string;
}

function weakeningsOf({ label, before, after }: Change): string[] {
  const read = (yaml: string): Policy => resolvePolicy(parsePolicy(yaml));
  const ways = (before && ifReadable(() => weakenings(read(before), read(after)))) || [];
  return ways.map((way) => (label ? `${way}, for jobs labelled ${visible(label)}` : way));
}

/** For a form: it cannot be sent until its box is ticked. The texts alone decide that, so a slow replay cannot skip it. */
export function WeakeningNotice({
  changes,
  report,
}: {
  changes: Change[];
  report: ReplayReport | undefined;
}): ReactNode {
  // The array is new at each keystroke in the form, and parsing a large policy is slow.
  const json = JSON.stringify(changes);
  const ways = useMemo(() => (JSON.parse(json) as Change[]).flatMap(weakeningsOf), [json]);
  if (ways.length === 0) return null;
  const {
    would_not_enforce: unenforced = 0,
    would_spare: spared,
    newly_allowed: allowed = 0,
    runs = 0,
  } = report ?? {};
  const effects = [
    unenforced > 0 && `${unenforced} of ${counted(runs, "stored run")} would no longer have been enforced`,
    !!spared?.runs && `${counted(spared.runs, "quarantined run")} would have been spared`,
    allowed > 0 && `${counted(allowed, "denied attempt")} would have been allowed`,
  ];
  return (
    <Notice tone="high" title="This weakens protection">
      <ul aria-label="How it weakens protection" className="list-disc pl-4">
        {[...effects, ...ways].map((line) => line && <li key={line}>{line}.</li>)}
      </ul>
      {ways.some((way) => way.startsWith("rollout.mode")) && (
        <p className="mt-2">
          A dry run is not contained at all. To try a change on some jobs and leave the others as they are,
          remove that line and name a label above.
        </p>
      )}
      <label className="mt-2 flex items-center gap-2 font-medium">
        <input type="checkbox" required className="size-4 accent-accent" /> I mean to weaken it
      </label>
    </Notice>
  );
}
