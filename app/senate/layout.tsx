import type { ReactNode } from "react";
import { currentContext } from "@/app/page-support";
import { signOutAction } from "@/app/sign-in/actions";
import { Account } from "@/components/shell/account";
import { AppShell } from "@/components/shell/app-shell";

/** Guards nothing: a layout is not rendered again on navigation, so each page checks for itself. */
export default async function ConsoleLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const ctx = await currentContext();
  return (
    <AppShell
      account={ctx && <Account actor={ctx.actor} signOut={signOutAction} />}
      isAdmin={ctx?.actor.role === "admin"}
    >
      {children}
    </AppShell>
  );
}
