import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Panel } from "./panel";

/** `children` says what to do next. */
export function EmptyState({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Panel className="flex flex-col items-center gap-2 px-4 py-14 text-center">
      <Icon aria-hidden className="size-7 text-muted" strokeWidth={1.5} />
      <h2 className="text-base font-semibold">{title}</h2>
      <div className="flex max-w-lg flex-col items-center gap-3 text-muted">{children}</div>
    </Panel>
  );
}
