import { useSyncExternalStore } from "react";

const neverChanges = () => (): void => {};

/** The reader's zone, as Intl takes it. The server cannot know that, so the first render is in UTC. */
export function useTimeZone(): string | undefined {
  return useSyncExternalStore(
    neverChanges,
    () => undefined,
    () => "UTC",
  );
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** Making one takes far longer than using it, and a table has hundreds of times. */
function formatOf(options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  const key = JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.DateTimeFormat("en-US", options);
  formats.set(key, format);
  return format;
}

type Precision = "minute" | "second" | "millisecond";

/** The one way to write a time. The zone tells the two hours apart that share a name when clocks go back. */
export function formatTime(
  iso: string,
  timeZone: string | undefined,
  precision: Precision = "second",
): string {
  const [date, year] = [new Date(iso), formatOf({ timeZone, year: "numeric" })];
  return formatOf({
    timeZone,
    year: year.format(date) === year.format() ? undefined : "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: precision === "minute" ? undefined : "2-digit",
    fractionalSecondDigits: precision === "millisecond" ? 3 : undefined,
    hourCycle: "h23",
    timeZoneName: "short",
  }).format(date);
}

/** Formats any of `times` with as much detail as they need: seconds, say, only when one of them has any. */
export function timeFormatFor(times: string[], timeZone: string | undefined): (time: string) => string {
  const someHave = (unit: number): boolean => times.some((time) => Date.parse(time) % unit !== 0);
  const precision = someHave(1000) ? "millisecond" : someHave(60_000) ? "second" : "minute";
  return (time) => formatTime(time, timeZone, precision);
}

/** A range, without the date or the zone twice where both ends have the same. */
export function formatRange(from: string, to: string): string {
  const [, date = "", zone = ""] = /^(.*, )\S+( \S+)$/.exec(from) ?? [];
  const end = to.startsWith(date) && !to.slice(date.length).includes(",") ? to.slice(date.length) : to;
  return `${zone && to.endsWith(zone) ? from.slice(0, -zone.length) : from} – ${end}`;
}
