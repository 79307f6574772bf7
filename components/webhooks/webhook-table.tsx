import Link from "next/link";
import type { ReactNode } from "react";
import type { Webhook } from "@/lib/console/webhooks/webhook";
import { visible } from "@/lib/text/visible";
import { formatCount } from "../format";
import { webhookPath } from "../paths";
import { Code } from "../ui/code";
import { type Column, Table } from "../ui/table";
import { WebhookBadge } from "./marks";
import { TestButton } from "./test-button";
import { WebhookMenu } from "./webhook-menu";
import { describeEvents, FORMAT_LABELS } from "./words";

function Health({ webhook }: { webhook: Webhook }): ReactNode {
  const counts = Object.entries({ pending: webhook.pending_deliveries, failed: webhook.failed_deliveries });
  const backlog = counts.flatMap(([status, count]) => (count > 0 ? `${formatCount(count)} ${status}` : []));
  return (
    <div className="flex flex-wrap items-center gap-x-2">
      <WebhookBadge webhook={webhook} />
      <span className="text-xs whitespace-nowrap text-muted">{backlog.join(", ")}</span>
    </div>
  );
}

const COLUMNS: Column<Webhook>[] = [
  {
    title: "Webhook",
    cell: (webhook) => (
      <>
        <Link href={webhookPath(webhook.id)} prefetch={false} className="link font-medium">
          <bdi>{visible(webhook.name)}</bdi>
        </Link>
        <div className="text-xs text-muted">
          <Code limit={48}>{webhook.masked_url}</Code>
        </div>
        <div className="mt-1 md:hidden">
          <Health webhook={webhook} />
        </div>
      </>
    ),
  },
  {
    title: "Events",
    kind: "detail",
    cell: ({ events, format }) => (
      <div className="wrap-normal">
        {describeEvents(events)}
        <div className="text-xs text-muted">{FORMAT_LABELS[format]}</div>
      </div>
    ),
  },
  { title: "State", kind: "detail", cell: (webhook) => <Health webhook={webhook} /> },
  {
    title: "Actions",
    kind: "actions",
    cell: (webhook) => (
      <div className="flex">
        <TestButton webhook={webhook} quiet />
        <WebhookMenu webhook={webhook} />
      </div>
    ),
  },
];

export function WebhookTable({ webhooks }: { webhooks: Webhook[] }): ReactNode {
  return (
    <Table
      label="Webhooks"
      columns={COLUMNS}
      rows={webhooks}
      keyOf={({ id }) => id}
      empty="No webhooks yet. Add one to hear of quarantines in Slack or in your own service."
    />
  );
}
