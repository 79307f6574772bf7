import { ShieldQuestion } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { formatCount } from "../format";
import { EXCEPTIONS_PATH } from "../paths";
import { Badge } from "../ui/badge";

/** Leads an admin from any page to the proposals that need an answer. */
export function WaitingLink({ count }: { count: number }): ReactNode {
  if (count === 0) return null;
  return (
    <Link href={EXCEPTIONS_PATH} prefetch={false} className="flex h-8 shrink-0 items-center">
      <Badge tone="medium">
        <ShieldQuestion aria-hidden className="size-3.5" />
        <span>
          {formatCount(count)}
          <span className="max-xl:sr-only">{count === 1 ? " exception waiting" : " exceptions waiting"}</span>
        </span>
      </Badge>
    </Link>
  );
}
