import type { LucideIcon } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { formatCount } from "../format";
import { Badge } from "../ui/badge";

interface Props {
  count: number;
  noun: string;
  href: string;
  icon: LucideIcon;
}

/** Leads from any page to what needs an answer. */
export function WaitingLink({ count, noun, href, icon: Icon }: Props): ReactNode {
  if (count === 0) return null;
  return (
    <Link href={href} prefetch={false} className="flex h-8 shrink-0 items-center">
      <Badge tone="medium">
        <Icon aria-hidden className="size-3.5" />
        <span>
          {formatCount(count)}
          <span className="max-xl:sr-only">{` ${noun}${count === 1 ? "" : "s"} waiting`}</span>
        </span>
      </Badge>
    </Link>
  );
}
