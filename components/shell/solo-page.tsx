import type { ReactNode } from "react";
import { Panel } from "../ui/panel";
import { Brand } from "./brand";

/** The frame of a page outside the console proper, such as sign-in. */
export function SoloPage({
  title,
  lead,
  children,
}: {
  title: string;
  lead: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 px-3 pt-6 pb-24">
      <Brand />
      <Panel className="flex flex-col gap-5 p-6">
        <div>
          <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
          <p className="mt-1 text-muted">{lead}</p>
        </div>
        {children}
      </Panel>
    </main>
  );
}
