import type { ReactNode } from "react";

interface Props {
  title: ReactNode;
  actions?: ReactNode;
  /** The line under the title. */
  children?: ReactNode;
}

export function PageHeader({ title, actions, children }: Props): ReactNode {
  return (
    <div className="flex flex-wrap items-end justify-between gap-x-6 gap-y-3">
      <div className="min-w-0">
        <h1 className="text-xl font-semibold tracking-tight">{title}</h1>
        {children && <div className="mt-1 text-muted">{children}</div>}
      </div>
      {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
    </div>
  );
}
