import { clsx } from "clsx";
import Link from "next/link";
import type { ReactNode } from "react";
import { Panel } from "./panel";
import { TEXT_TONES, type Tone } from "./tone";

export interface Figure {
  label: string;
  value: string;
  tone?: Tone;
  href?: string;
}

/** A strip of headline numbers. Six fill it evenly at every width. */
export function Figures({ figures }: { figures: Figure[] }): ReactNode {
  return (
    <Panel>
      <dl className="grid grid-cols-3 gap-px bg-line lg:grid-cols-6">
        {figures.map(({ label, value, tone, href }) => (
          <div
            key={label}
            className={clsx("relative bg-surface px-3 py-2.5 sm:px-4", href && "hover:bg-sunken")}
          >
            <dt className="text-xs text-muted">{label}</dt>
            <dd className={clsx("text-base font-semibold tabular-nums sm:text-xl", tone && TEXT_TONES[tone])}>
              {href ? (
                <Link
                  href={href}
                  prefetch={false}
                  aria-label={`${label}: ${value}`}
                  className="after:absolute after:inset-0"
                >
                  {value}
                </Link>
              ) : (
                value
              )}
            </dd>
          </div>
        ))}
      </dl>
    </Panel>
  );
}
