import type { ReactNode } from "react";
import { hasImportTime } from "@/lib/events/imported";
import type { StoredEvent } from "@/lib/events/stored";
import { Time } from "../ui/time";

/** Says so when the time is only that of the event's import. */
export function EventTime({ event }: { event: StoredEvent }): ReactNode {
  return (
    <>
      <Time iso={event.ts} />{" "}
      {hasImportTime(event) && (
        <span className="inline-block text-xs text-muted" title="The source gave no time.">
          time of import
        </span>
      )}
    </>
  );
}
