import { clsx } from "clsx";
import type { ComponentProps, ReactNode } from "react";

export function Panel({ className, ...props }: ComponentProps<"div">): ReactNode {
  return (
    <div className={clsx("min-w-0 overflow-hidden rounded-lg border bg-surface", className)} {...props} />
  );
}

export interface SectionProps {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}

export function Section({ title, aside, children }: SectionProps): ReactNode {
  return (
    <section aria-label={title} className="flex min-w-0 flex-col gap-2">
      <div className="flex items-baseline justify-between gap-4">
        <h2 className="font-semibold">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}
