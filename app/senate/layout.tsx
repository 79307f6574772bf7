import { Hand, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { currentContext } from "@/app/page-support";
import { signOutAction } from "@/app/sign-in/actions";
import { APPROVALS_PATH, EXCEPTIONS_PATH } from "@/components/paths";
import { Account } from "@/components/shell/account";
import { AppShell } from "@/components/shell/app-shell";
import { DiskNotice } from "@/components/shell/disk-notice";
import { WaitingLink } from "@/components/shell/waiting-link";
import { RefreshOnReturn } from "@/components/ui/auto-refresh";
import { countPendingApprovals } from "@/lib/console/approvals/list";
import { hasRole } from "@/lib/console/base/roles";
import { runtime } from "@/lib/console/base/runtime";
import { countWaitingExceptions } from "@/lib/console/reviews/exceptions/list";

/** Guards nothing: a layout is not rendered again on navigation, so each page checks for itself. */
export default async function ConsoleLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const ctx = await currentContext();
  const isAdmin = ctx?.actor.role === "admin";
  const waiting = isAdmin ? await countWaitingExceptions(ctx) : 0;
  const asking = ctx && hasRole(ctx.actor, "reviewer") ? await countPendingApprovals(ctx) : 0;
  return (
    <AppShell
      account={
        ctx && (
          <>
            <WaitingLink count={asking} noun="request" href={APPROVALS_PATH} icon={Hand} />
            <WaitingLink count={waiting} noun="exception" href={EXCEPTIONS_PATH} icon={ShieldQuestion} />
            <Account actor={ctx.actor} signOut={signOutAction} />
          </>
        )
      }
      userId={ctx?.actor.id}
      isAdmin={isAdmin}
    >
      <RefreshOnReturn />
      {ctx && <DiskNotice state={runtime().disk.state} isAdmin={isAdmin} />}
      {children}
    </AppShell>
  );
}
