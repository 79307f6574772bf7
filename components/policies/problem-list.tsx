import type { ReactNode } from "react";
import type { Place } from "@/lib/policy/parse/written-policy";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { Badge } from "../ui/badge";
import { Panel } from "../ui/panel";
import { TEXT_TONES } from "../ui/tone";
import { hasError, type Problem } from "./editor/check-draft";

const MAX_SHOWN = 50;

export function ProblemList({
  problems,
  goTo,
}: {
  problems: Problem[];
  goTo?(place: Place): void;
}): ReactNode {
  const invalid = hasError(problems);
  const tone = invalid ? "critical" : problems.length > 0 ? "medium" : "good";
  return (
    <div className="flex flex-col gap-2">
      <p aria-live="polite" className={`font-medium ${TEXT_TONES[tone]}`}>
        {invalid
          ? `${counted(problems.length, "error")}. A policy with an error cannot be saved.`
          : `Valid, with ${problems.length > 0 ? counted(problems.length, "warning") : "no warnings"}.`}
      </p>
      {problems.length > 0 && (
        <Panel>
          <ul aria-label="Errors and warnings" className="divide-y">
            {problems.slice(0, MAX_SHOWN).map((problem, index) => (
              <li key={index} className="flex flex-wrap items-baseline gap-x-2 gap-y-1 px-3 py-2">
                <Badge tone={tone}>{invalid ? "Error" : "Warning"}</Badge>
                {goTo ? (
                  <button type="button" className="link" onClick={() => goTo(problem)}>
                    Line {problem.line}
                  </button>
                ) : (
                  <span className="text-muted">Line {problem.line}</span>
                )}
                <span className="min-w-0 grow basis-64 wrap-anywhere">{visible(problem.message)}</span>
              </li>
            ))}
            {problems.length > MAX_SHOWN && (
              <li className="px-3 py-2 text-muted">and {problems.length - MAX_SHOWN} more</li>
            )}
          </ul>
        </Panel>
      )}
    </div>
  );
}
