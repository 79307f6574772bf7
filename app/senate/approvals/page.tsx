import { Hand } from "lucide-react";
import type { ReactNode } from "react";
import { attempt, pageContext, type QueryProps, withoutBlanks } from "@/app/page-support";
import { ApprovalCard } from "@/components/approvals/approval-card";
import { ApprovalList } from "@/components/approvals/approval-list";
import { APPROVALS_PATH, withQuery } from "@/components/paths";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { BadFilter } from "@/components/ui/bad-filter";
import { Code } from "@/components/ui/code";
import { EmptyState } from "@/components/ui/empty-state";
import { PageHeader } from "@/components/ui/page-header";
import { Pager } from "@/components/ui/pager";
import { Section } from "@/components/ui/panel";
import { listApprovals } from "@/lib/console/approvals/list";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";

const REFRESH_MS = 400;

export default async function ApprovalsPage({ searchParams }: QueryProps): Promise<ReactNode> {
  const query = withoutBlanks(await searchParams);
  const ctx = await pageContext("reader", withQuery(APPROVALS_PATH, query));
  const { approvals: pending } = await listApprovals(ctx, { status: "pending" });
  const ended = await attempt(() =>
    listApprovals(ctx, { limit: 20, ...query, status: "allowed,denied,expired,withdrawn" }),
  );
  return (
    <>
      <PageHeader title="Approvals">
        A job waits here for a yes to something that its policy does not list.
      </PageHeader>
      <Section title="Waiting">
        {pending.length === 0 && (
          <EmptyState icon={Hand} title="No job is waiting">
            <p>
              Requests appear here as they are made. To have jobs ask, add{" "}
              <Code>{"approvals: { ask: [host] }"}</Code> to their policy.
            </p>
          </EmptyState>
        )}
        {pending.toReversed().map((approval, place) => (
          <ApprovalCard
            key={approval.id}
            approval={approval}
            mayAnswer={hasRole(ctx.actor, "reviewer")}
            place={place}
          />
        ))}
      </Section>
      {ended instanceof AppError ? (
        <BadFilter message={ended.message} resetPath={APPROVALS_PATH} />
      ) : (
        ended.approvals.length > 0 && (
          <Section title="History">
            <ApprovalList approvals={ended.approvals} />
            <Pager path={APPROVALS_PATH} query={query} nextCursor={ended.next_cursor} />
          </Section>
        )
      )}
      <AutoRefresh intervalMs={REFRESH_MS} />
    </>
  );
}
