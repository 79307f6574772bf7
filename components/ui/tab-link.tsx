import Link from "next/link";
import type { ReactNode } from "react";

export function TabLink({
  href,
  current,
  scroll,
  children,
}: {
  href: string;
  current: boolean;
  scroll?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <Link
      href={href}
      prefetch={false}
      scroll={scroll}
      aria-current={current ? "page" : undefined}
      className="flex h-11 shrink-0 items-center gap-1.5 border-y-2 border-transparent px-1 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-b-accent aria-[current]:text-ink"
    >
      {children}
    </Link>
  );
}
