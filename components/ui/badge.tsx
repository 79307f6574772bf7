import { clsx } from "clsx";
import type { ReactNode } from "react";
import type { Severity } from "@/lib/events/types";
import { TEXT_TONES, type Tone } from "./tone";

export function Badge({ tone = "info", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1.5 rounded bg-current/10 px-1.5 text-xs font-medium whitespace-nowrap",
        TEXT_TONES[tone],
      )}
    >
      {children}
    </span>
  );
}

export function SeverityBadge({ severity }: { severity: Severity }): ReactNode {
  return (
    <Badge tone={severity}>
      <span aria-hidden className="size-1.5 rounded-full bg-current" />
      <span className="capitalize">{severity}</span>
    </Badge>
  );
}
