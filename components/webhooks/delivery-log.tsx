"use client";

import { type ComponentProps, type ReactNode, useState } from "react";
import type { Attempt } from "@/db/schema/webhook-message";
import type { Delivery } from "@/lib/console/webhooks/delivery";
import { visible } from "@/lib/text/visible";
import { formatDuration, shortenMiddle } from "../format";
import { Code, CodeBlock } from "../ui/code";
import { Fact, Facts } from "../ui/facts";
import { Notice } from "../ui/notice";
import { Panel, Section } from "../ui/panel";
import { Sheet } from "../ui/sheet";
import { Time } from "../ui/time";
import { DeliveryBadge } from "./marks";
import { RedeliverButton } from "./redeliver-buttons";

const MAX_SUMMARY_LENGTH = 160;

interface Props {
  webhookId: string;
  deliveries: Delivery[];
  empty: string;
}

export function DeliveryLog(props: Props): ReactNode {
  const [queued, setQueued] = useState<Delivery>();
  // Under Failed or Delivered, a delivery that is queued again leaves the list.
  const hasLeft = queued && !props.deliveries.some(({ id }) => id === queued.id);
  return (
    <>
      {hasLeft && (
        <Notice role="status" tone="good" title="Queued again. Follow it under All.">
          <bdi>{shortenMiddle(queued.summary, MAX_SUMMARY_LENGTH)}</bdi>
        </Notice>
      )}
      <DeliveryList {...props} onQueued={setQueued} />
    </>
  );
}

function DeliveryList({
  webhookId,
  deliveries,
  empty,
  onQueued,
}: Props & { onQueued(delivery: Delivery): void }): ReactNode {
  const [openId, setOpenId] = useState<string>();
  const open = deliveries.find(({ id }) => id === openId);
  // Or its sheet would open by itself if it came back to this list.
  if (openId !== undefined && !open) setOpenId(undefined);
  if (deliveries.length === 0) return <Panel className="px-4 py-8 text-center text-muted">{empty}</Panel>;
  return (
    <Panel>
      <ul aria-label="Deliveries" className="divide-y">
        {deliveries.map((delivery) => (
          <li key={delivery.id}>
            <button
              type="button"
              onClick={() => setOpenId(delivery.id)}
              className="grid w-full cursor-pointer items-baseline gap-x-3 gap-y-1 px-3 py-2 text-left -outline-offset-2 hover:bg-sunken max-md:grid-cols-[1fr_auto] md:grid-cols-[5rem_minmax(0,1fr)_auto]"
            >
              <span>
                <DeliveryBadge delivery={delivery} />
              </span>
              <span className="wrap-anywhere max-md:order-last max-md:col-span-2">
                <bdi>{shortenMiddle(delivery.summary, MAX_SUMMARY_LENGTH)}</bdi>
                {delivery.status !== "delivered" && (
                  <span className="block text-xs text-muted">
                    {visible(delivery.attempts.at(-1)?.error ?? "")}
                  </span>
                )}
              </span>
              <span className="text-xs text-muted">
                <Time iso={delivery.created_at} />
              </span>
            </button>
          </li>
        ))}
      </ul>
      {open && (
        <Sheet title={<Code>{open.type}</Code>} onClose={() => setOpenId(undefined)}>
          <DeliveryDetail webhookId={webhookId} delivery={open} onQueued={() => onQueued(open)} />
        </Sheet>
      )}
    </Panel>
  );
}

function DeliveryDetail(props: ComponentProps<typeof RedeliverButton>): ReactNode {
  const { delivery } = props;
  const { id, created_at, next_attempt_at, attempts, body } = delivery;
  return (
    <>
      <Facts>
        <Fact name="State">
          <DeliveryBadge delivery={delivery} />
        </Fact>
        <Fact name="Id">
          <Code>{id}</Code>
        </Fact>
        <Fact name="Queued">
          <Time iso={created_at} />
        </Fact>
        <Fact name="Next try">{next_attempt_at && <Time iso={next_attempt_at} />}</Fact>
      </Facts>
      <RedeliverButton {...props} />
      <Section title="Attempts">
        {attempts.length === 0 && <p className="text-muted">None yet.</p>}
        <ol className="flex flex-col gap-3">
          {attempts.toReversed().map((attempt) => (
            <AttemptItem key={attempt.at} {...attempt} />
          ))}
        </ol>
      </Section>
      <Section title="Body">
        <CodeBlock>{JSON.stringify(JSON.parse(body), null, 2)}</CodeBlock>
      </Section>
    </>
  );
}

function AttemptItem({ at, duration_ms, status, error, reply }: Attempt): ReactNode {
  return (
    <li className="flex flex-col gap-1">
      <p className="wrap-anywhere">{error ? visible(error) : `The receiver answered ${status}.`}</p>
      <p className="text-xs text-muted">
        <Time iso={at} /> · {formatDuration(duration_ms)}
      </p>
      {reply && <CodeBlock>{reply}</CodeBlock>}
    </li>
  );
}
