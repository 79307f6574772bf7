import type { ReactNode } from "react";
import type { StoredEvent } from "@/lib/events/stored";
import { EventSentence } from "../events/event-sentence";
import { SeverityBadge } from "../ui/badge";
import type { SectionProps } from "../ui/panel";

/** One of the questions on a task's first screen. */
export function Answer({ title, aside, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-2 bg-surface p-4">
      <div className="flex items-baseline justify-between gap-3 text-xs">
        <h2 className="font-semibold tracking-wide text-muted uppercase">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function EventLines({ events, home }: { events: StoredEvent[]; home: string | null }): ReactNode {
  if (events.length === 0) return null;
  return (
    <ul className="flex flex-col gap-1">
      {events.map((event) => (
        <li key={event.id}>
          {event.severity !== "info" && <SeverityBadge severity={event.severity} />}{" "}
          <EventSentence event={event} home={home} />
        </li>
      ))}
    </ul>
  );
}
