"use client";

import { type ReactNode, useEffect, useState } from "react";
import type { RetentionPreview } from "@/lib/console/operations/retention/preview";
import type { Retention } from "@/lib/console/operations/retention/settings";
import { counted } from "@/lib/text/counted";
import { Button } from "../ui/button";
import { Field } from "../ui/field";
import { RequestDialog } from "../ui/request-dialog";
import { type Answer, send } from "../ui/use-post";

const TYPING_PAUSE_MS = 250;

export function RetentionButton({ days }: Retention): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>Change retention</Button>
      {open && <RetentionDialog days={days} onClose={() => setOpen(false)} />}
    </>
  );
}

function RetentionDialog({ days, onClose }: Retention & { onClose(): void }): ReactNode {
  const [typed, setTyped] = useState(String(days ?? ""));
  const chosen = typed === "" ? null : Number(typed);
  return (
    <RequestDialog
      title="Retention"
      method="PUT"
      path="settings/retention"
      body={{ days: chosen }}
      submit={chosen === null ? "Keep every run" : "Remove older runs"}
      danger={chosen !== null}
      onClose={onClose}
    >
      <Field
        label="Days to keep a run"
        hint="Leave it empty to keep every run."
        type="number"
        min={1}
        max={36_500}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <p role="status" className="min-h-10">
        {chosen === null ? "Nothing will be removed." : <Preview key={chosen} days={chosen} />}
      </p>
    </RequestDialog>
  );
}

function Preview({ days }: { days: number }): ReactNode {
  const [answer, setAnswer] = useState<Answer<RetentionPreview>>();
  useEffect(() => {
    const ask = (): void =>
      void send<RetentionPreview>("GET", `settings/retention/preview?days=${days}`).then(setAnswer);
    const timer = setTimeout(ask, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [days]);

  if (!answer) return "Counting…";
  if ("refusal" in answer) return answer.refusal;
  const { runs, events } = answer.reply;
  return runs === 0
    ? "No run would be removed today."
    : `This removes ${counted(runs, "run")} with ${counted(events, "event")} now, and cannot be undone.`;
}
