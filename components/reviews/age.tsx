"use client";

import { type ReactNode, useSyncExternalStore } from "react";
import { formatAge } from "./words";

function everyHalfMinute(onTick: () => void): () => void {
  const timer = setInterval(onTick, 30_000);
  return () => clearInterval(timer);
}

export function Age({ iso }: { iso: string }): ReactNode {
  const shown = useSyncExternalStore(
    everyHalfMinute,
    () => formatAge(Date.now() - Date.parse(iso)),
    () => iso.slice(0, 10),
  );
  return (
    <time dateTime={iso} title={iso} className="whitespace-nowrap tabular-nums">
      {shown}
    </time>
  );
}
