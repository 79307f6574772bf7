import { Archive, Inbox, ShieldCheck } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { eventsPath, reviewsPath } from "../paths";
import { EmptyState } from "../ui/empty-state";

interface Props {
  view: "open" | "mine" | "closed";
  /** The analysis that the queue is narrowed to, when it has closed tasks. */
  judgedAnalysis?: string;
  /** There are closed tasks, which a filter leaves out. */
  hasClosed: boolean;
}

export function NoReviews({ view, judgedAnalysis, hasClosed }: Props): ReactNode {
  if (view === "closed") {
    return (
      <EmptyState icon={Archive} title={hasClosed ? "No closed task matches" : "No closed tasks"}>
        {hasClosed
          ? "Choose Closed to see all of them."
          : "Give an open task a verdict, and it is kept here with its note."}
      </EmptyState>
    );
  }
  if (view === "mine") {
    return (
      <EmptyState icon={Inbox} title="No task is yours">
        Claim an open task, and other reviewers see that you are on it.
      </EmptyState>
    );
  }
  return (
    <EmptyState icon={ShieldCheck} title="Nothing to review">
      A task opens here when a run is stopped and its analysis is quarantined.
      {judgedAnalysis ? (
        <Link href={reviewsPath({ analysis_id: judgedAnalysis, status: "closed" })} className="link">
          See the verdicts on this analysis
        </Link>
      ) : (
        <Link href={eventsPath({ blocked: "true" })} className="link">
          See everything that was blocked
        </Link>
      )}
    </EmptyState>
  );
}
