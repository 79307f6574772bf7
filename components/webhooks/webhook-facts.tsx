import type { ReactNode } from "react";
import type { Webhook } from "@/lib/console/webhooks/webhook";
import { visible } from "@/lib/text/visible";
import { Code } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Notice } from "../ui/notice";
import { Panel } from "../ui/panel";
import { Time } from "../ui/time";
import { RedeliverMissedButton } from "./redeliver-buttons";
import { describeEvents, FORMAT_LABELS } from "./words";

export function WebhookFacts({ webhook }: { webhook: Webhook }): ReactNode {
  const { masked_url, format, events, allow_internal, old_secret_expires_at, paused_until } = webhook;
  return (
    <Panel className="p-3">
      <Facts>
        <Fact name="URL">
          <Code>{masked_url}</Code>
        </Fact>
        <Fact name="Addresses">{allow_internal ? "Public or internal" : "Public only"}</Fact>
        <Fact name="Format">{FORMAT_LABELS[format]}</Fact>
        <Fact name="Events">{describeEvents(events)}</Fact>
        <Fact name="Old secret">
          {old_secret_expires_at && (
            <>
              Also signs until <Time iso={old_secret_expires_at} />
            </>
          )}
        </Fact>
        <Fact name="Paused">
          {paused_until && (
            <>
              For the receiver, until <Time iso={paused_until} />
            </>
          )}
        </Fact>
      </Facts>
    </Panel>
  );
}

/** What is wrong, if anything, and the way to catch up. */
export function WebhookTrouble({ webhook }: { webhook: Webhook }): ReactNode {
  const { id, enabled, last_attempt, pending_deliveries, failed_deliveries } = webhook;
  if (!enabled) {
    return (
      <Notice tone="medium" title="This webhook is disabled">
        {last_attempt?.status === 410 && "Its receiver answered 410 Gone. "}New events are not queued for it.
      </Notice>
    );
  }
  const action = pending_deliveries + failed_deliveries > 0 && <RedeliverMissedButton webhookId={id} />;
  if (last_attempt?.error) {
    return (
      <Notice tone="critical" title="The last attempt failed" action={action}>
        {visible(last_attempt.error)}
      </Notice>
    );
  }
  if (failed_deliveries === 0) return null;
  return <Notice tone="medium" title="Some deliveries failed, and are no longer retried" action={action} />;
}
