import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { attempt, pageContext } from "@/app/page-support";
import { ApprovalCard } from "@/components/approvals/approval-card";
import { ExceptionList } from "@/components/exceptions/exception-list";
import { ProposeButton } from "@/components/exceptions/propose-button";
import { approvalPath, APPROVALS_PATH } from "@/components/paths";
import { AutoRefresh } from "@/components/ui/auto-refresh";
import { ButtonLink } from "@/components/ui/button";
import { PageHeader } from "@/components/ui/page-header";
import { Section } from "@/components/ui/panel";
import { getApproval } from "@/lib/console/approvals/get";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { offerException } from "@/lib/console/reviews/exceptions/from-approval";
import { listExceptions } from "@/lib/console/reviews/exceptions/list";
import { visible } from "@/lib/text/visible";

export default async function ApprovalPage({
  params,
}: {
  params: Promise<{ id: string }>;
}): Promise<ReactNode> {
  const { id } = await params;
  const ctx = await pageContext("reader", approvalPath(id));
  const approval = await attempt(() => getApproval(ctx, id));
  if (approval instanceof AppError) notFound();
  const mayAnswer = hasRole(ctx.actor, "reviewer");
  const { exceptions } = await listExceptions(ctx, { approval_id: id });
  const isProposed = exceptions.some(({ status }) => status === "proposed");
  const mayPropose =
    mayAnswer && !isProposed && approval.status !== "pending" && approval.status !== "denied";
  const offer = mayPropose ? await attempt(() => offerException(ctx, approval)) : undefined;
  return (
    <>
      <PageHeader
        title="Request for approval"
        actions={<ButtonLink href={APPROVALS_PATH}>All requests</ButtonLink>}
      />
      <ApprovalCard approval={approval} mayAnswer={mayAnswer} />
      {(offer || exceptions.length > 0) && (
        <Section title="Later runs">
          {exceptions.length > 0 && <ExceptionList exceptions={exceptions} linksTask={false} />}
          {offer instanceof AppError ? (
            <p className="text-muted">{visible(offer.message)}</p>
          ) : (
            offer && (
              <div className="flex flex-wrap items-center gap-3">
                <p className="text-muted">They will ask again, unless an admin approves an exception.</p>
                <ProposeButton
                  offered
                  hasKey={false}
                  from="approval_id"
                  task={approval}
                  cause={offer}
                  narrowest={offer.narrowest}
                />
              </div>
            )
          )}
        </Section>
      )}
      <AutoRefresh intervalMs={approval.status === "pending" ? 1000 : undefined} />
    </>
  );
}
