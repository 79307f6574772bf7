import { type ReactNode, useEffect, useRef } from "react";
import type { ImportResult } from "@/lib/events/imported";
import { SEVERITIES } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { formatCount } from "../format";
import { reviewPath, runPath, RUNS_PATH, withQuery } from "../paths";
import { Badge } from "../ui/badge";
import { ButtonLink } from "../ui/button";
import { Code } from "../ui/code";
import { Notice } from "../ui/notice";
import { Panel } from "../ui/panel";
import type { UploadState } from "./upload";

function Progress({ label, fraction }: { label: string; fraction: number }): ReactNode {
  const percent = Math.floor(fraction * 100);
  return (
    <div className="flex flex-col gap-1.5">
      <p className="flex justify-between text-muted tabular-nums">
        {label} <span>{percent}%</span>
      </p>
      <div
        role="progressbar"
        aria-label={label}
        aria-valuenow={percent}
        className="h-1.5 rounded-full bg-ink/10"
      >
        <div className="h-full rounded-full bg-accent transition-[width]" style={{ width: `${percent}%` }} />
      </div>
    </div>
  );
}

function headlineOf({ events, added, duplicates, format }: ImportResult): string {
  if (duplicates === 0) return `Imported ${counted(events, "event")} as ${format}.`;
  if (added === 0) return `Nothing was added: the console already has its ${counted(events, "event")}.`;
  return `Imported ${counted(added, "new event")} as ${format}. The console already had ${formatCount(duplicates)}.`;
}

function BadLineList({ result: { bad_lines, bad_line_count } }: { result: ImportResult }): ReactNode {
  const which = bad_line_count > bad_lines.length ? `. The first ${bad_lines.length}:` : ":";
  return (
    <Notice tone="medium" title={`Left out ${counted(bad_line_count, "bad line")}${which}`}>
      <ol
        aria-label="Bad lines"
        tabIndex={0}
        className="grid max-h-56 grid-cols-[auto_1fr] gap-x-3 gap-y-1 overflow-y-auto"
      >
        {bad_lines.map(({ line, message }, index) => (
          <li key={index} className="col-span-2 grid grid-cols-subgrid">
            <span className="whitespace-nowrap text-muted tabular-nums">Line {line}</span>{" "}
            <bdi>{visible(message)}</bdi>
          </li>
        ))}
      </ol>
    </Notice>
  );
}

function Result({ result, analysisId }: { result: ImportResult; analysisId: string }): ReactNode {
  const { by_severity, notes, runs, run_count, review_id, analysis_status } = result;
  const [run] = runs;
  return (
    <>
      <Notice role="status" tone={result.added > 0 ? "good" : "info"} title={headlineOf(result)}>
        <div className="flex flex-col gap-1.5">
          {result.added > 0 && (
            <p className="flex flex-wrap gap-1">
              {SEVERITIES.toReversed()
                .filter((severity) => by_severity[severity] > 0)
                .map((severity) => (
                  <Badge
                    key={severity}
                    tone={severity}
                  >{`${formatCount(by_severity[severity])} ${severity}`}</Badge>
                ))}
            </p>
          )}
          {notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
          {analysis_status !== "active" && <p>The analysis is {analysis_status}.</p>}
        </div>
      </Notice>
      {result.bad_line_count > 0 && <BadLineList result={result} />}
      <div className="flex flex-wrap gap-2">
        {review_id && (
          <ButtonLink variant="primary" href={reviewPath(review_id)} prefetch={false}>
            Open the review
          </ButtonLink>
        )}
        <ButtonLink
          href={run && run_count === 1 ? runPath(run.id) : withQuery(RUNS_PATH, { analysis_id: analysisId })}
          prefetch={false}
        >
          {run_count === 1 ? "Open the run" : `See the ${formatCount(run_count)} runs`}
        </ButtonLink>
      </div>
    </>
  );
}

interface Props {
  name: string;
  state: UploadState;
  analysisId: string;
  isFirst: boolean;
}

export function UploadCard({ name, state, analysisId, isFirst }: Props): ReactNode {
  const card = useRef<HTMLDivElement>(null);
  // In a small window the form fills the screen.
  useEffect(() => {
    if (isFirst) card.current?.scrollIntoView({ block: "nearest" });
  }, [isFirst, state.step]);
  return (
    <Panel ref={card} role="group" aria-label={visible(name)} className="flex scroll-my-4 flex-col gap-3 p-4">
      <h2 className="font-semibold">
        <Code limit={80}>{name}</Code>
      </h2>
      {state.step === "waiting" && <p className="text-muted">Waiting</p>}
      {state.step === "reading" && (
        <Progress label="Step 1 of 2: reading the file" fraction={state.fraction} />
      )}
      {state.step === "storing" && (
        <Progress
          label={`Step 2 of 2: storing ${counted(state.total, "event")}`}
          fraction={state.stored / (state.total || 1)}
        />
      )}
      {state.step === "failed" && <Notice role="alert" tone="critical" title={visible(state.message)} />}
      {state.step === "done" && <Result result={state.result} analysisId={analysisId} />}
    </Panel>
  );
}
