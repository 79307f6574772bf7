"use client";

import { parseAsString, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import type { StoredEvent } from "@/lib/events/stored";
import { counted } from "@/lib/text/counted";
import { visible } from "@/lib/text/visible";
import { formatCount } from "../format";
import { Button } from "../ui/button";
import { EventSheet, type Stepping } from "./event-sheet";
import type { StreamState } from "./event-stream";
import { detailsButtonOf, EventTable } from "./event-table";
import { eventKey } from "./view";

interface Props {
  state: StreamState;
  shownColumns: readonly string[];
  linked?: StoredEvent;
  loadOlder(): void;
}

/** The rows, their end, and the details of the one that the address names. */
export function EventList({ state, shownColumns, linked, loadOlder }: Props): ReactNode {
  const { rows, arrived, olderCursor, olderError } = state;
  const [openKey, setOpenKey] = useQueryState("event", parseAsString);
  const show = (event: StoredEvent): void => void setOpenKey(eventKey(event));

  const index = openKey ? rows.findIndex((event) => eventKey(event) === openKey) : -1;
  const open = rows[index] ?? (linked && eventKey(linked) === openKey ? linked : undefined);
  const [previous, next] = [rows[index - 1], rows[index + 1]];
  const stepping: Stepping = {
    place: `Event ${formatCount(index + 1)} of ${formatCount(rows.length)}${olderCursor ? "+" : ""}`,
    previous: previous && (() => show(previous)),
    next: next && (() => show(next)),
  };

  return (
    <>
      <EventTable
        events={rows}
        shownColumns={shownColumns}
        arrived={arrived}
        openIndex={index}
        hasOlder={olderCursor !== null}
        onOpen={show}
        onNearEnd={loadOlder}
      />
      {olderError ? (
        <div role="alert" className="flex items-center justify-center gap-3 p-2 text-critical">
          Older events could not be loaded. {visible(olderError)}
          <Button onClick={loadOlder} className="text-ink">
            Try again
          </Button>
        </div>
      ) : (
        <p className="p-2 text-center text-xs text-muted">
          {olderCursor ? "Loading older events…" : `End of the list: ${counted(rows.length, "event")}`}
        </p>
      )}
      {open && (
        <EventSheet
          event={open}
          stepping={index >= 0 ? stepping : undefined}
          onClose={() => void setOpenKey(null)}
          returnFocus={() => detailsButtonOf(open)}
        />
      )}
    </>
  );
}
