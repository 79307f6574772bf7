"use client";

import type { ReactNode } from "react";
import { formatTime, useTimeZone } from "./time-format";

export function Time({ iso }: { iso: string }): ReactNode {
  return (
    <time dateTime={iso} title={iso} className="tabular-nums sm:whitespace-nowrap" suppressHydrationWarning>
      {formatTime(iso, useTimeZone())}
    </time>
  );
}
