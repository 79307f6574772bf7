import type { ReactNode } from "react";
import { Panel } from "../ui/panel";

/** The shape of `EventExplorer`, so that nothing jumps when it arrives. */
export function EventsSkeleton(): ReactNode {
  return (
    <div role="status" aria-label="Loading events" className="grid gap-4 motion-safe:animate-pulse">
      <Panel className="h-32 lg:h-16.5" />
      <div className="grid gap-3 lg:ml-56">
        <Panel className="h-34" />
        <Panel className="mt-11 h-96" />
      </div>
    </div>
  );
}
