import type { ReactNode } from "react";
import type { Storage } from "@/lib/console/operations/get-storage";
import { formatBytes } from "../format";
import { Badge } from "../ui/badge";
import { Panel } from "../ui/panel";

export function StorageFacts({ state, database_bytes, free_bytes, total_bytes }: Storage): ReactNode {
  return (
    <Panel className="flex flex-col gap-1 p-3">
      <h3 className="flex items-center gap-2 font-medium">
        The database takes {formatBytes(database_bytes)}
        {state === "low" && <Badge tone="medium">Nearly full</Badge>}
        {state === "full" && <Badge tone="critical">Full</Badge>}
      </h3>
      <p className="text-muted">
        {free_bytes === null || total_bytes === null
          ? "Postgres does not say how much room is left, so watch its disk with your own monitoring."
          : `${formatBytes(free_bytes)} of ${formatBytes(total_bytes)} is free on its disk.`}
      </p>
    </Panel>
  );
}
