"use client";

import { type FormEvent, type ReactNode, startTransition, useActionState } from "react";
import { visible } from "@/lib/text/visible";
import { Notice } from "./notice";
import { inPlainWords } from "./plain-words";

/** A server action that gives the reason when it is refused, and otherwise moves on. */
type FormAction = (lastError: string | undefined, form: FormData) => Promise<string | undefined>;

/** A form that is disabled while it is sent, shows a refusal, and keeps what was typed. */
export function Form({ action, children }: { action: FormAction; children: ReactNode }): ReactNode {
  const [error, send, sending] = useActionState(action, undefined);
  // React empties a form after an action that it started itself, even a refused one.
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const { submitter } = event.nativeEvent as SubmitEvent;
    const form = new FormData(event.currentTarget, submitter);
    startTransition(() => send(form));
  };
  return (
    <form action={send} onSubmit={submit}>
      <fieldset disabled={sending} className="flex min-w-0 flex-col gap-4">
        {error && <Notice role="alert" tone="critical" title={visible(inPlainWords(error))} />}
        {children}
      </fieldset>
    </form>
  );
}
