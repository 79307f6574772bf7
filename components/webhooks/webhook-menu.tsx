"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import type { Webhook } from "@/lib/console/webhooks/webhook";
import { visible } from "@/lib/text/visible";
import { formatCount } from "../format";
import { SETTINGS_PATH } from "../paths";
import { Select } from "../ui/field";
import { RequestDialog } from "../ui/request-dialog";
import { TaskMenu } from "../ui/task-menu";
import { secretResult } from "./secret-result";
import { SettingsDialog } from "./settings-dialog";

type Task = "Edit" | "Replace secret" | "Disable" | "Enable" | "Remove";

interface DialogProps {
  webhook: Webhook;
  onClose(): void;
}

const nameOf = ({ name }: Webhook): ReactNode => <bdi className="font-medium">{visible(name)}</bdi>;

function SecretDialog({ webhook, onClose }: DialogProps): ReactNode {
  const [hours, setHours] = useState(24);
  return (
    <RequestDialog
      title="Replace the signing secret"
      path={`webhooks/${webhook.id}/secret`}
      body={{ overlap_hours: hours }}
      submit="Replace secret"
      result={secretResult}
      onClose={onClose}
    >
      <p>
        {nameOf(webhook)} gets a new secret. The old one can sign too, until the receiver has the new one.
      </p>
      <label className="grid gap-1.5">
        <span className="font-medium">The old secret stops</span>
        <Select value={hours} onChange={({ target }) => setHours(Number(target.value))}>
          <option value={0}>At once</option>
          <option value={24}>In 24 hours</option>
          <option value={168}>In 7 days</option>
        </Select>
      </label>
    </RequestDialog>
  );
}

function SwitchDialog({ webhook, onClose }: DialogProps): ReactNode {
  const [{ enabled }] = useState(webhook);
  const verb = enabled ? "Disable" : "Enable";
  return (
    <RequestDialog
      title={`${verb} this webhook`}
      method="PATCH"
      path={`webhooks/${webhook.id}`}
      body={{ enabled: !enabled }}
      submit={verb}
      danger={enabled}
      onClose={onClose}
    >
      <p>
        {nameOf(webhook)}{" "}
        {enabled
          ? "never hears of what happens while it is disabled. Deliveries that are already pending wait for it."
          : "hears of new events again, and its pending deliveries are sent."}
      </p>
    </RequestDialog>
  );
}

function RemoveDialog({ webhook, onClose }: DialogProps): ReactNode {
  const router = useRouter();
  const pending = webhook.pending_deliveries;
  return (
    <RequestDialog
      title="Remove this webhook"
      method="DELETE"
      path={`webhooks/${webhook.id}`}
      submit="Remove webhook"
      danger
      onDone={() => router.replace(SETTINGS_PATH, { scroll: false })}
      onClose={onClose}
    >
      <p>
        {nameOf(webhook)} and its delivery log are removed for good.
        {pending > 0 && ` What is still pending (${formatCount(pending)}) is never sent.`}
      </p>
    </RequestDialog>
  );
}

const DIALOGS: Record<Task, (props: DialogProps) => ReactNode> = {
  Edit: SettingsDialog,
  "Replace secret": SecretDialog,
  Disable: SwitchDialog,
  Enable: SwitchDialog,
  Remove: RemoveDialog,
};

export function WebhookMenu({ webhook }: { webhook: Webhook }): ReactNode {
  const tasks: Task[] = ["Edit", "Replace secret", webhook.enabled ? "Disable" : "Enable", "Remove"];
  return (
    <TaskMenu label={`Manage ${visible(webhook.name)}`} tasks={tasks}>
      {(task, onClose) => {
        const Dialog = DIALOGS[task];
        return <Dialog webhook={webhook} onClose={onClose} />;
      }}
    </TaskMenu>
  );
}
