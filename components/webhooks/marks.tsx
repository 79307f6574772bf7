import type { ReactNode } from "react";
import type { Delivery } from "@/lib/console/webhooks/delivery";
import type { Webhook } from "@/lib/console/webhooks/webhook";
import { Badge } from "../ui/badge";
import { Code } from "../ui/code";
import { Notice } from "../ui/notice";

export function WebhookBadge({ webhook: { enabled, last_attempt } }: { webhook: Webhook }): ReactNode {
  if (!enabled) return <Badge>Disabled</Badge>;
  if (!last_attempt) return <Badge>Not yet used</Badge>;
  return last_attempt.error ? <Badge tone="critical">Failing</Badge> : <Badge tone="good">Working</Badge>;
}

export function DeliveryBadge({ delivery: { status, attempts } }: { delivery: Delivery }): ReactNode {
  if (status === "delivered") return <Badge tone="good">Delivered</Badge>;
  if (status === "failed") return <Badge tone="critical">Failed</Badge>;
  return attempts.at(-1)?.error ? <Badge tone="medium">Retrying</Badge> : <Badge>Pending</Badge>;
}

export function SendingOffNotice(): ReactNode {
  return (
    <Notice tone="medium" title="This console sends no webhooks">
      <Code>SANDBOX_AUDIT_WEBHOOKS</Code> is off. Deliveries are queued for a console that has it on.
    </Notice>
  );
}
