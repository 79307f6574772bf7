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

/** Formats any of `times` with as much detail as they need: seconds, say, only when one of them has any. */
export function timeFormatFor(times: string[], timeZone: string | undefined): (time: string) => string {
  const dates = times.map((time) => new Date(time));
  const someHave = (unit: number): boolean => dates.some((date) => date.getTime() % unit !== 0);
  const thisYear = new Date().getUTCFullYear();
  const format = new Intl.DateTimeFormat("en-US", {
    timeZone,
    year: dates.some((date) => date.getUTCFullYear() !== thisYear) ? "numeric" : undefined,
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: someHave(60_000) ? "2-digit" : undefined,
    fractionalSecondDigits: someHave(1000) ? 3 : undefined,
    hourCycle: "h23",
  });
  return (time) => format.format(new Date(time));
}

/** A range, without the second date when it is the same as the first. */
export function formatRange(from: string, to: string): string {
  const date = from.slice(0, from.lastIndexOf(" ") + 1);
  return `${from} – ${to.startsWith(date) ? to.slice(date.length) : to}`;
}
