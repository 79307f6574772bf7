import type { ReactNode } from "react";
import type { Retention } from "@/lib/console/operations/retention/settings";
import { counted } from "@/lib/text/counted";
import { Badge } from "../ui/badge";
import { Panel } from "../ui/panel";

export function RetentionFacts({ days }: Retention): ReactNode {
  return (
    <Panel className="flex flex-col gap-1 p-3">
      <h3 className="flex items-center gap-2 font-medium">
        Remove old runs {days ? <Badge tone="good">On</Badge> : <Badge>Off</Badge>}
      </h3>
      <p className="text-muted">
        {days
          ? `A run and its events are removed ${counted(days, "day")} after its collector last reported. Runs that a review covers are always kept, as is every run of a quarantined or rejected analysis.`
          : "Every run is kept for good."}
      </p>
    </Panel>
  );
}
