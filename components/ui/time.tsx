"use client";

import { type ReactNode, useSyncExternalStore } from "react";

const STYLE = {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
} as const;
const LOCAL = new Intl.DateTimeFormat("en-US", STYLE);

const neverChanges = () => (): void => {};

/** In the reader's time zone. The server cannot know that, so it sends UTC. */
export function Time({ iso }: { iso: string }): ReactNode {
  const shown = useSyncExternalStore(
    neverChanges,
    () => LOCAL.format(new Date(iso)),
    () => `${iso.slice(5, 10)} ${iso.slice(11, 19)}Z`,
  );
  return (
    <time dateTime={iso} title={iso} className="whitespace-nowrap tabular-nums">
      {shown}
    </time>
  );
}
