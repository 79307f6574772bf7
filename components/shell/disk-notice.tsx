import type { ReactNode } from "react";
import type { DiskState } from "@/lib/console/base/disk";
import { Notice } from "../ui/notice";

/** Everyone is told of a full disk, since pages then lack the newest events. Only an admin can prevent one. */
export function DiskNotice({ state, isAdmin }: { state: DiskState; isAdmin: boolean }): ReactNode {
  if (state === "full") {
    return (
      <Notice tone="critical" title="The database's disk is full, so new events are missing">
        Collectors keep them, and stopped jobs stay stopped. The console recovers by itself once there is
        room.
      </Notice>
    );
  }
  return (
    state === "low" &&
    isAdmin && (
      <Notice tone="medium" title="The database's disk is nearly full">
        Make room on it, or turn on retention in Settings, which also shows how much is left.
      </Notice>
    )
  );
}
