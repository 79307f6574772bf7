import { type ReactNode, useMemo } from "react";
import { parsePolicy } from "@/lib/policy/parse";
import { resolvePolicy } from "@/lib/policy/resolve";
import { ifReadable } from "@/lib/policy/unreadable";
import { weakenings } from "@/lib/policy/weakenings";
import type { ReplayReport } from "@/lib/replay/report";
import { counted } from "../replay/summary";
import { Notice } from "../ui/notice";

interface Props {
  /** Empty for a new policy, which no job is under yet. */
  before: string;
  after: string;
  report: ReplayReport | undefined;
}

/** For a form: it cannot be sent until its box is ticked. The texts alone decide that, so a slow replay cannot skip it. */
export function WeakeningNotice({ before, after, report }: Props): ReactNode {
  const ways = useMemo(
    () =>
      (before &&
        ifReadable(() =>
          weakenings(resolvePolicy(parsePolicy(before)), resolvePolicy(parsePolicy(after))),
        )) ||
      [],
    [before, after],
  );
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
