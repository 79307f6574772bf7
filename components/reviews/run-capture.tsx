import type { ReactNode } from "react";
import type { Run } from "@/lib/console/records/run";
import type { Capture } from "@/lib/console/runs/capture";
import { withTilde } from "@/lib/events/describe";
import { isImported, shownLabelsOf } from "@/lib/events/imported";
import { Code, visibleLines } from "../ui/code";
import { Panel, Section } from "../ui/panel";

/** A reversed column starts scrolled to its end, which is where output matters. */
function Text({ label, text, fromEnd }: { label: string; text: string; fromEnd?: boolean }): ReactNode {
  return (
    <Panel>
      <div
        role="group"
        aria-label={label}
        tabIndex={0}
        className={`flex max-h-96 overflow-y-auto -outline-offset-2 ${fromEnd ? "flex-col-reverse" : "flex-col"}`}
      >
        <pre dir="ltr" className="p-4 text-left text-xs leading-5 wrap-anywhere whitespace-pre-wrap">
          {text
            .replace(/\r?\n$/, "")
            .split("\t")
            .map(visibleLines)
            .join("\t")}
        </pre>
      </div>
    </Panel>
  );
}

/** The run's labels, its script and the end of its output. */
export function RunCapture({ run, capture }: { run: Run; capture: Capture }): ReactNode {
  const labels = shownLabelsOf(run);
  return (
    <>
      <Section title="Labels">
        {labels.length > 0 ? (
          <ul className="flex flex-wrap gap-1.5">
            {labels.map(([key, value]) => (
              <li key={key} className="rounded-md border bg-surface px-2 py-0.5">
                <Code limit={200}>{`${key}=${value}`}</Code>
              </li>
            ))}
          </ul>
        ) : (
          <p className="text-muted">
            None. <Code>run --label KEY=VALUE</Code> adds one, such as the job’s owner.
          </p>
        )}
      </Section>
      {!isImported(run) && <ScriptAndOutput run={run} capture={capture} />}
    </>
  );
}

function ScriptAndOutput({ run, capture }: { run: Run; capture: Capture }): ReactNode {
  const { entry_script: script, output_tail: output } = capture;
  return (
    <>
      <Section
        title="Entry script"
        aside={
          script && (
            <span className="min-w-0 text-xs text-muted">
              <Code limit={70}>{withTilde(script.path, run.home)}</Code>
            </span>
          )
        }
      >
        {script ? (
          <Text label="Text of the script" text={script.text} />
        ) : (
          <p className="text-muted">
            Not recorded. The command names no script, the policy turns this off, or the collector has yet to
            finish.
          </p>
        )}
        {script?.truncated && (
          <p className="text-medium">The script is longer. Only its start was recorded.</p>
        )}
      </Section>
      <Section title="End of the output">
        {output ? (
          <Text label="Text of the output" text={output} fromEnd />
        ) : output === "" ? (
          <p className="text-muted">The job printed nothing.</p>
        ) : (
          <p className="text-muted">
            Not recorded. <Code>run --capture-output</Code> sends it when the run ends.
          </p>
        )}
      </Section>
    </>
  );
}
