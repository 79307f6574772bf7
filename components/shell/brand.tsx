import type { ReactNode } from "react";

export function Brand(): ReactNode {
  return (
    <span className="flex items-center gap-2 font-semibold tracking-tight whitespace-nowrap">
      <svg aria-hidden viewBox="0 0 32 32" className="size-6">
        <rect width="32" height="32" rx="7" className="fill-accent" />
        <path
          d="M7 13V7h6M19 7h6v6M25 19v6h-6M13 25H7v-6"
          fill="none"
          strokeWidth="2.5"
          strokeLinejoin="round"
          className="stroke-on-accent"
        />
        <circle cx="16" cy="16" r="3.5" className="fill-on-accent" />
      </svg>
      Sandbox Audit
    </span>
  );
}
