import type { ReactNode } from "react";
import { attempt } from "@/app/page-support";
import { VERDICT_LOOKS } from "@/components/reviews/verdicts";
import { Code } from "@/components/ui/code";
import { Notice } from "@/components/ui/notice";
import { getAnalysis } from "@/lib/analyses/get";
import type { Context } from "@/lib/context";
import { AppError } from "@/lib/errors";
import type { AnalysisStatus } from "@/lib/events/types";
import { getReview } from "@/lib/reviews/get";

const CONSEQUENCES: Record<AnalysisStatus, string> = {
  active: "may run again.",
  quarantined: "is quarantined by another task.",
  rejected: "is rejected, and its runs are refused.",
};

/** Says what a verdict did. It is read from the database, so a crafted link cannot claim one. */
export async function DecidedNotice({ ctx, id }: { ctx: Context; id: string }): Promise<ReactNode> {
  const review = await attempt(() => getReview(ctx, id));
  if (review instanceof AppError || !review.verdict) return null;
  const { status } = await getAnalysis(ctx, review.analysis_id);
  return (
    <Notice
      role="status"
      tone={status === "active" ? "good" : "info"}
      title={VERDICT_LOOKS[review.verdict].label}
    >
      <Code>{review.analysis_id}</Code> {CONSEQUENCES[status]}
    </Notice>
  );
}
