import type { ReactNode } from "react";
import { DraftOwner } from "../ui/drafts";
import { Brand } from "./brand";
import { Navigation } from "./navigation";

const COLUMN = "mx-auto w-full max-w-7xl px-3 sm:px-6";

interface Props {
  account: ReactNode;
  /** Drafts are kept for each user. */
  userId: string | undefined;
  isAdmin: boolean;
  children: ReactNode;
}

export function AppShell({ account, userId, isAdmin, children }: Props): ReactNode {
  return (
    <>
      <a href="#content" className="sr-only z-40 bg-surface focus:not-sr-only focus:absolute focus:p-3">
        Skip to content
      </a>
      <header className="border-b bg-surface">
        <div className={`${COLUMN} flex flex-wrap items-center gap-x-3 md:gap-x-8`}>
          <Brand />
          <Navigation isAdmin={isAdmin} />
          <div className="flex h-11 min-w-0 flex-1 items-center justify-end gap-2">{account}</div>
        </div>
      </header>
      <main id="content" className={`${COLUMN} flex flex-col gap-4 py-5`}>
        <DraftOwner key={userId} userId={userId ?? ""} />
        {children}
      </main>
    </>
  );
}
