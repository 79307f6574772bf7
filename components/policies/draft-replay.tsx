"use client";

import { type ReactNode, useEffect, useState } from "react";
import type { ReplayReport } from "@/lib/console/policies/replay/report";
import { visible } from "@/lib/text/visible";
import { ReplayReportView } from "../replay/report-view";
import { Button } from "../ui/button";
import { Notice } from "../ui/notice";
import { Panel, Section } from "../ui/panel";
import { type Answer, send } from "../ui/use-post";

/** Undefined until the answer is there. Unmounting stops the console's work too. */
export function useReplayOf(path: string, json: string): Answer<ReplayReport> | undefined {
  const [answer, setAnswer] = useState<Answer<ReplayReport>>();
  useEffect(() => {
    const stop = new AbortController();
    void send<ReplayReport>("POST", path, JSON.parse(json), stop.signal).then(
      (arrived) => stop.signal.aborted || setAnswer(arrived),
    );
    return () => stop.abort();
  }, [path, json]);
  return answer;
}

export function useReplay(name: string, yaml: string): Answer<ReplayReport> | undefined {
  return useReplayOf(`policies/${name}/replay`, JSON.stringify({ yaml }));
}

export function ReplayAnswer({ answer }: { answer: Answer<ReplayReport> | undefined }): ReactNode {
  if (!answer) {
    return (
      <Panel role="status" className="p-3 text-muted">
        Replaying the stored runs…
      </Panel>
    );
  }
  if ("reply" in answer) return <ReplayReportView report={answer.reply} />;
  return (
    <Notice role="alert" tone="critical" title="The replay failed.">
      {visible(answer.refusal)}
    </Notice>
  );
}

function Replay({ name, yaml }: { name: string; yaml: string }): ReactNode {
  return <ReplayAnswer answer={useReplay(name, yaml)} />;
}

export function ReplayPanel({
  name,
  yaml,
  invalid,
}: {
  name: string;
  yaml: string;
  invalid: boolean;
}): ReactNode {
  const [asked, setAsked] = useState<{ yaml: string; times: number }>();
  const button = (
    <Button disabled={invalid} onClick={() => setAsked({ yaml, times: (asked?.times ?? 0) + 1 })}>
      {asked ? "Replay again" : "Replay"}
    </Button>
  );
  return (
    <Section title="Replay" aside={button}>
      {asked && asked.yaml !== yaml && (
        <Notice tone="medium" title="The text has changed since this replay." />
      )}
      {asked ? (
        <Replay key={asked.times} name={name} yaml={asked.yaml} />
      ) : (
        <Panel className="p-3 text-muted">
          See what this text would have done to the policy&apos;s stored runs. Nothing is saved.
        </Panel>
      )}
    </Section>
  );
}
