import Link from "next/link";
import type { ReactNode } from "react";
import type { Approval } from "@/lib/console/records/approval";
import type { Describable } from "@/lib/events/describe";
import { EventSentence } from "../events/event-sentence";
import { formatCommand } from "../format";
import { runPath } from "../paths";
import { Code } from "../ui/code";
import { Panel } from "../ui/panel";
import { Note } from "../ui/person";
import { AnswerForm } from "./answer-form";
import { Outcome, Wish } from "./approval-words";

const COMMAND_LIMIT = 300;

function Step({ event }: { event: Describable }): ReactNode {
  const { argv } = (event.raw_detail ?? {}) as { argv?: string[] };
  if (event.kind !== "process_exec" || !event.allowed || !argv) return <EventSentence event={event} />;
  return (
    <>
      It ran <Code limit={160}>{formatCommand(argv)}</Code>
    </>
  );
}

function Line({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <>
      <dt className="text-muted">{name}</dt>
      <dd className="min-w-0">{children}</dd>
    </>
  );
}

/** All that a reviewer needs to answer a request, with the buttons before the long parts. */
export function ApprovalCard({
  approval,
  mayAnswer,
  place,
}: {
  approval: Approval;
  mayAnswer: boolean;
  place?: number;
}): ReactNode {
  const { id, status, targets, analysis_id, run_id, host, command, argv, program, pid, lead_up, note } =
    approval;
  return (
    <Panel role="article" aria-label="Request" className="flex flex-col gap-3 p-4">
      <h2 className="text-base font-semibold">
        <Wish approval={approval} />
      </h2>
      {targets.length > 1 && (
        <ul aria-label="Also asked for">
          {targets.slice(1).map((target, index) => (
            <li key={index}>
              <Code>{target}</Code>
            </li>
          ))}
        </ul>
      )}
      <Outcome approval={approval} />
      {note && <Note>{note}</Note>}
      {mayAnswer && <AnswerForm id={id} isPending={status === "pending"} place={place} />}
      <dl className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-4 gap-y-1.5 border-t pt-3">
        <Line name="Run">
          <Link href={runPath(run_id)} prefetch={false} className="link">
            <Code limit={60}>{analysis_id}</Code>
          </Link>{" "}
          on <Code limit={60}>{host}</Code>
        </Line>
        <Line name="Job">
          <Code limit={COMMAND_LIMIT}>{formatCommand(command)}</Code>
        </Line>
        <Line name="Process">
          <Code limit={COMMAND_LIMIT}>{argv ? formatCommand(argv) : (program ?? "unknown")}</Code>
          {pid !== null && <span className="text-muted"> (pid {pid})</span>}
        </Line>
        {lead_up.length > 0 && (
          <Line name="Before">
            <ol className="flex flex-col gap-1">
              {lead_up.map((event, index) => (
                <li key={index}>
                  <Step event={event} />
                </li>
              ))}
            </ol>
          </Line>
        )}
      </dl>
    </Panel>
  );
}
