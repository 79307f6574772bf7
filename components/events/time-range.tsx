"use client";

import { CalendarClock, ChevronDown } from "lucide-react";
import { Popover } from "radix-ui";
import { type FormEvent, type ReactNode, useState } from "react";
import { Button } from "../ui/button";
import { TimeField } from "../ui/time-field";
import { formatRange, timeFormatFor, useTimeZone } from "../ui/time-format";
import { useFilters } from "./filter-state";

const MINUTE = 60_000;
const PRESET_MINUTES = {
  "Last 15 minutes": 15,
  "Last hour": 60,
  "Last 24 hours": 24 * 60,
  "Last 7 days": 7 * 24 * 60,
  "Last 30 days": 30 * 24 * 60,
};

/** The time of a filter, or "" when it has none that can be shown. An unescaped `+` arrives as a space. */
function instantOf(filter: string): string {
  const time = Date.parse(filter.replace(" ", "+"));
  return Number.isNaN(time) ? "" : new Date(time).toISOString();
}

function minutesAgo(minutes: number): string {
  return new Date((Math.floor(Date.now() / MINUTE) - minutes) * MINUTE).toISOString();
}

function describe(since: string, until: string, timeZone: string | undefined): string {
  const format = timeFormatFor([since, until].filter(Boolean), timeZone);
  if (since && until) return formatRange(format(since), format(until));
  if (since) return `Since ${format(since)}`;
  return until ? `Before ${format(until)}` : "All time";
}

function RangeForm(props: {
  since: string;
  until: string;
  onApply(since: string, until: string): void;
}): ReactNode {
  const [since, setSince] = useState(props.since);
  const [until, setUntil] = useState(props.until);
  const [backwards, setBackwards] = useState(false);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (since !== "" && until !== "" && since >= until) setBackwards(true);
    else props.onApply(since, until);
  };
  return (
    <form onSubmit={submit} className="grid gap-3 border-t p-3">
      <TimeField label="From" value={since} onChange={setSince} />
      <TimeField label="Until" value={until} onChange={setUntil} />
      <p className="text-xs text-muted">
        In your time zone, {Intl.DateTimeFormat().resolvedOptions().timeZone}.
      </p>
      {backwards && (
        <p role="alert" className="text-critical">
          The range must end after it starts.
        </p>
      )}
      <Button type="submit" variant="primary">
        Apply
      </Button>
    </form>
  );
}

export function TimeRange(): ReactNode {
  const { filters, change } = useFilters();
  const [open, setOpen] = useState(false);
  const [since, until] = [instantOf(filters.since), instantOf(filters.until)];
  const shown = describe(since, until, useTimeZone());

  const apply = (from: string, to: string): void => {
    change({ since: from, until: to });
    setOpen(false);
  };

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>
        <Button aria-label={`Time range: ${shown}`} className="max-w-full grow">
          <CalendarClock aria-hidden className="shrink-0 text-muted" />
          <span className="truncate">{shown}</span>
          <ChevronDown aria-hidden className="shrink-0 text-muted" />
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Time range"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="z-20 w-72 rounded-lg border bg-surface shadow-lg"
        >
          <div className="grid grid-cols-2 p-1 *:justify-start">
            {Object.entries(PRESET_MINUTES).map(([label, minutes]) => (
              <Button key={label} variant="quiet" onClick={() => apply(minutesAgo(minutes), "")}>
                {label}
              </Button>
            ))}
            <Button variant="quiet" onClick={() => apply("", "")}>
              All time
            </Button>
          </div>
          <RangeForm since={since} until={until} onApply={apply} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
