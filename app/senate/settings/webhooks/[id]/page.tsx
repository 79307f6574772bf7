import { ChevronLeft } from "lucide-react";
import Link from "next/link";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { SETTINGS_PATH, webhookPath, withQuery } from "@/components/paths";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { BadFilter } from "@/components/ui/bad-filter";
import { PageHeader } from "@/components/ui/page-header";
import { Pager } from "@/components/ui/pager";
import { Section } from "@/components/ui/panel";
import { TabLink } from "@/components/ui/tab-link";
import { DeliveryLog } from "@/components/webhooks/delivery-log";
import { SendingOffNotice, WebhookBadge } from "@/components/webhooks/marks";
import { TestButton } from "@/components/webhooks/test-button";
import { WebhookFacts, WebhookTrouble } from "@/components/webhooks/webhook-facts";
import { WebhookMenu } from "@/components/webhooks/webhook-menu";
import { AppError } from "@/lib/console/base/errors";
import { runtime } from "@/lib/console/base/runtime";
import { getWebhook } from "@/lib/console/webhooks/get";
import { listDeliveries } from "@/lib/console/webhooks/list-deliveries";
import { visible } from "@/lib/text/visible";

const PAGE_SIZE = 25;
const TABS = [
  { label: "All", status: undefined, empty: "Nothing has been sent yet. Press Test to try the receiver." },
  { label: "Pending", status: "pending", empty: "Nothing is waiting to be sent." },
  { label: "Failed", status: "failed", empty: "No delivery has failed." },
  { label: "Delivered", status: "delivered", empty: "Nothing has been delivered." },
];

export default async function WebhookPage({
  params,
  searchParams,
}: QueryProps & { params: Promise<{ id: string }> }): Promise<ReactNode> {
  const { id } = await params;
  const path = webhookPath(id);
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("admin", withQuery(path, query));
  const webhook = await attempt(() => getWebhook(ctx, id));
  if (webhook instanceof AppError) notFound();
  const { origin, webhookOutlet } = runtime();
  const page = await attempt(() => listDeliveries(ctx, id, { ...query, limit: PAGE_SIZE }, origin));
  const tab = TABS.find(({ status }) => status === query.status);
  return (
    <>
      <div className="flex flex-col gap-2">
        <Link
          href={SETTINGS_PATH}
          prefetch={false}
          className="flex items-center gap-1 self-start text-muted hover:text-ink"
        >
          <ChevronLeft aria-hidden className="size-4" /> Settings
        </Link>
        <PageHeader
          title={
            <span className="flex flex-wrap items-center gap-x-3 wrap-anywhere">
              <bdi>{visible(webhook.name)}</bdi> <WebhookBadge webhook={webhook} />
            </span>
          }
          actions={
            <>
              <TestButton webhook={webhook} />
              <WebhookMenu webhook={webhook} />
            </>
          }
        />
      </div>
      {!webhookOutlet && <SendingOffNotice />}
      <WebhookTrouble webhook={webhook} />
      <WebhookFacts webhook={webhook} />
      <Section title="Deliveries">
        <nav aria-label="Deliveries by state" className="-mt-2 flex gap-4 border-b">
          {TABS.map(({ label, status }) => (
            <TabLink
              key={label}
              href={withQuery(path, { status })}
              current={label === tab?.label}
              scroll={false}
            >
              {label}
            </TabLink>
          ))}
        </nav>
        {page instanceof AppError ? (
          <BadFilter message={page.message} resetPath={path} />
        ) : (
          <>
            <DeliveryLog webhookId={webhook.id} deliveries={page.deliveries} empty={tab?.empty ?? ""} />
            <Pager path={path} query={query} nextCursor={page.next_cursor} />
          </>
        )}
      </Section>
      {webhook.enabled && webhook.pending_deliveries > 0 && <AutoRefresh />}
    </>
  );
}
