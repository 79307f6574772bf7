import { type ReactNode, Suspense } from "react";
import { Panel } from "../ui/panel";

interface Props {
  title: string;
  lead: string;
  action?: ReactNode;
  children: ReactNode;
}

/** One topic of the settings page. Each loads by itself. */
export function Part({ title, lead, action, children }: Props): ReactNode {
  const loading = (
    <Panel role="status" className="px-4 py-8 text-center text-muted motion-safe:animate-pulse">
      Loading…
    </Panel>
  );
  return (
    <section
      aria-label={title}
      className="grid gap-x-10 gap-y-3 border-t py-5 lg:grid-cols-[16rem_minmax(0,1fr)]"
    >
      <div className="flex items-start justify-between gap-3 lg:flex-col lg:justify-start">
        <div>
          <h2 className="text-base font-semibold">{title}</h2>
          <p className="mt-1 text-muted">{lead}</p>
        </div>
        {action}
      </div>
      <div className="flex min-w-0 flex-col gap-2">
        <Suspense fallback={loading}>{children}</Suspense>
      </div>
    </section>
  );
}
