import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Panel } from "../ui/panel";

interface Props {
  icon: LucideIcon;
  title: string;
  lead: string;
  children?: ReactNode;
}

/** Stands in for a page that cannot be shown, with the navigation still above it. */
export function DeadEnd({ icon: Icon, title, lead, children }: Props): ReactNode {
  return (
    <Panel className="flex flex-col items-center gap-2 px-4 py-14 text-center">
      <Icon aria-hidden className="size-7 text-muted" strokeWidth={1.5} />
      <h1 className="text-base font-semibold">{title}</h1>
      <p className="mb-1 max-w-lg text-muted">{lead}</p>
      {children}
    </Panel>
  );
}
