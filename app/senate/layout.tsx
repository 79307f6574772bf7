import type { ReactNode } from "react";
import { currentContext } from "@/app/page-support";
import { signOutAction } from "@/app/sign-in/actions";
import { WaitingLink } from "@/components/exceptions/waiting-link";
import { Account } from "@/components/shell/account";
import { AppShell } from "@/components/shell/app-shell";
import { DiskNotice } from "@/components/shell/disk-notice";
import { RefreshOnReturn } from "@/components/ui/auto-refresh";
import { runtime } from "@/lib/console/base/runtime";
import { countWaitingExceptions } from "@/lib/console/reviews/exceptions/list";

/** Guards nothing: a layout is not rendered again on navigation, so each page checks for itself. */
export default async function ConsoleLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const ctx = await currentContext();
  const isAdmin = ctx?.actor.role === "admin";
  const waiting = isAdmin ? await countWaitingExceptions(ctx) : 0;
  return (
    <AppShell
      account={
        ctx && (
          <>
            <WaitingLink count={waiting} />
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
