import { X } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Code } from "./code";

/** An active filter. `without` is the page's address with the filter removed. */
export function FilterChip({
  name,
  value,
  without,
}: {
  name: string;
  value: string;
  without: string;
}): ReactNode {
  return (
    <span className="inline-flex min-h-8 max-w-full items-center gap-1.5 rounded-md bg-accent/10 pl-2.5">
      <span className="text-muted">{name}</span>
      <Code limit={40}>{value}</Code>
      <Link
        href={without}
        prefetch={false}
        aria-label={`Remove the ${name} filter`}
        className="rounded-md p-2 text-muted hover:text-ink"
      >
        <X aria-hidden className="size-3.5" />
      </Link>
    </span>
  );
}
