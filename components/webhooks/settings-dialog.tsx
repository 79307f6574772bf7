"use client";

import { Plus } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import type { WebhookEvent, WebhookFormat } from "@/db/schema/values";
import type { Webhook } from "@/lib/console/webhooks/webhook";
import { Button } from "../ui/button";
import { Field } from "../ui/field";
import { RequestDialog } from "../ui/request-dialog";
import { secretResult } from "./secret-result";
import { ALL_EVENTS, EVENT_LABELS, FORMAT_LABELS } from "./words";

const SLACK_URL = /^https:\/\/hooks\.slack(-gov)?\.com\/services\//;

function Choice({ children, ...props }: ComponentProps<"input">): ReactNode {
  return (
    <label className="flex cursor-pointer items-center gap-2 py-1">
      <input className="shrink-0 accent-accent" {...props} />
      {children}
    </label>
  );
}

function Choices({ legend, children }: { legend: string; children: ReactNode }): ReactNode {
  return (
    <fieldset>
      <legend className="mb-0.5 font-medium">{legend}</legend>
      <div className="grid grid-cols-2 gap-x-2">{children}</div>
    </fieldset>
  );
}

/** Adds a webhook, or edits the one given. */
export function SettingsDialog({ webhook, onClose }: { webhook?: Webhook; onClose(): void }): ReactNode {
  const [name, setName] = useState(webhook?.name ?? "");
  const [url, setUrl] = useState("");
  const [chosenFormat, setFormat] = useState(webhook?.format);
  const [events, setEvents] = useState(webhook?.events ?? ALL_EVENTS);
  const [allowInternal, setAllowInternal] = useState(webhook?.allow_internal ?? false);
  const format = chosenFormat ?? (SLACK_URL.test(url) ? "slack" : "standard");
  const toggle = (event: WebhookEvent): void =>
    setEvents(events.includes(event) ? events.filter((other) => other !== event) : [...events, event]);
  const request = webhook
    ? { title: "Edit webhook", method: "PATCH" as const, path: `webhooks/${webhook.id}`, submit: "Save" }
    : { title: "New webhook", path: "webhooks", submit: "Add webhook", result: secretResult };

  return (
    <RequestDialog
      {...request}
      body={{ name, url: url || undefined, format, events, allow_internal: allowInternal }}
      onClose={onClose}
    >
      <Field
        label="Name"
        value={name}
        onChange={({ target }) => setName(target.value)}
        maxLength={100}
        autoComplete="off"
        required
      />
      <Field
        label="URL"
        type="url"
        value={url}
        onChange={({ target }) => setUrl(target.value)}
        placeholder={webhook?.masked_url ?? "https://"}
        hint={webhook ? "Leave it empty to keep the present URL." : "Only its host is shown afterwards."}
        autoComplete="off"
        spellCheck={false}
        required={!webhook}
      />
      <Choices legend="Format">
        {(Object.keys(FORMAT_LABELS) as WebhookFormat[]).map((each) => (
          <Choice
            key={each}
            type="radio"
            name="format"
            checked={each === format}
            onChange={() => setFormat(each)}
          >
            {FORMAT_LABELS[each]}
          </Choice>
        ))}
      </Choices>
      <Choices legend="Events">
        {ALL_EVENTS.map((event) => (
          <Choice key={event} type="checkbox" checked={events.includes(event)} onChange={() => toggle(event)}>
            {EVENT_LABELS[event]}
          </Choice>
        ))}
      </Choices>
      <div className="border-t pt-3">
        <Choice type="checkbox" checked={allowInternal} onChange={() => setAllowInternal(!allowInternal)}>
          Allow internal addresses
        </Choice>
        <p className="text-xs text-muted">For a receiver on this machine or on a private network.</p>
      </div>
    </RequestDialog>
  );
}

export function NewWebhookButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>
        <Plus aria-hidden /> New webhook
      </Button>
      {open && <SettingsDialog onClose={() => setOpen(false)} />}
    </>
  );
}
