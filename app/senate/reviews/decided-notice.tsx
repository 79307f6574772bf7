import Link from "next/link";
import type { ReactNode } from "react";
import { attempt } from "@/app/page-support";
import { reviewPath } from "@/components/paths";
import { RerunWarning } from "@/components/reviews/rerun-warning";
import type { Scope } from "@/components/reviews/task-path";
import { type Decided, UndoButton } from "@/components/reviews/undo-button";
import { Code } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { VERDICT_LOOKS } from "@/components/ui/verdicts";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { hasRole } from "@/lib/console/base/roles";
import { getDecidedWith } from "@/lib/console/reviews/decided-with";
import { getReview } from "@/lib/console/reviews/get";
import { getReviewHistory } from "@/lib/console/reviews/history";
import { getAnalysis } from "@/lib/console/runs/analyses/get";
import type { AnalysisStatus } from "@/lib/events/types";
import { counted } from "@/lib/text/counted";

const CONSEQUENCES: Record<AnalysisStatus, string> = {
  active: "may run again.",
  quarantined: "is quarantined by another task.",
  rejected: "is rejected, and its runs are refused.",
};

const toDecided = ({ id, updated_at, note }: Decided): Decided => ({ id, updated_at, note });

/** Says what a verdict did. It is read from the database, so a crafted link cannot claim one. */
export async function DecidedNotice({
  ctx,
  id,
  scope,
}: {
  ctx: Context;
  id: string;
  scope: Scope;
}): Promise<ReactNode> {
  const review = await attempt(() => getReview(ctx, id));
  if (review instanceof AppError || !review.verdict) return null;
  const [{ status }, { history }, decidedWith] = await Promise.all([
    getAnalysis(ctx, review.analysis_id),
    getReviewHistory(ctx, id),
    getDecidedWith(ctx, review),
  ]);
  const isOwn = hasRole(ctx.actor, "reviewer") && review.decided_by === ctx.actor.name;
  const others = (history.findLast(({ verdict }) => verdict)?.together ?? 1) - 1;
  return (
    <>
      <Notice
        role="status"
        tone={status === "active" ? "good" : "info"}
        action={
          isOwn && <UndoButton tasks={[toDecided(review), ...decidedWith.map(toDecided)]} scope={scope} />
        }
        title={
          <>
            {VERDICT_LOOKS[review.verdict].label}
            {others > 0 && `, along with ${counted(others, "other task")}`}.{" "}
            <span className="font-normal text-ink">
              <Code limit={60}>{review.analysis_id}</Code> {CONSEQUENCES[status]}{" "}
              <Link href={reviewPath(review.id)} prefetch={false} className="link">
                Back to that task
              </Link>
            </span>
          </>
        }
      />
      <RerunWarning tasks={[review, ...decidedWith]} canPropose={hasRole(ctx.actor, "reviewer")} namesTasks />
    </>
  );
}
