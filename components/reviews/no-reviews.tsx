import { Archive, ShieldCheck } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { eventsPath } from "../paths";
import { AutoRefresh } from "../ui/auto-refresh";
import { EmptyState } from "../ui/empty-state";

export function NoReviews({ closed }: { closed: boolean }): ReactNode {
  if (closed) {
    return (
      <EmptyState icon={Archive} title="No closed tasks">
        Give an open task a verdict, and it is kept here with its note.
      </EmptyState>
    );
  }
  return (
    <EmptyState icon={ShieldCheck} title="Nothing to review">
      A task opens here when a run is stopped and its analysis is quarantined.
      <Link href={eventsPath({ blocked: "true" })} className="link">
        See everything that was blocked
      </Link>
      <AutoRefresh />
    </EmptyState>
  );
}
