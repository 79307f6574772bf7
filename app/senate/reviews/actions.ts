"use server";

import { headers } from "next/headers";
import { redirect } from "next/navigation";
import { attempt, formText } from "@/app/page-support";
import { reviewsPath } from "@/components/paths";
import { requestContext } from "@/lib/auth/request-context";
import { requireRole } from "@/lib/auth/roles";
import type { Context } from "@/lib/context";
import { AppError, parse } from "@/lib/errors";
import { decideReview, decisionSchema } from "@/lib/reviews/decide";
import { reopenReview } from "@/lib/reviews/reopen";

async function reviewerContext(): Promise<Context> {
  const ctx = await requestContext(await headers());
  requireRole(ctx.actor, "reviewer");
  return ctx;
}

export async function decideAction(_lastError: unknown, form: FormData): Promise<string> {
  const review = await attempt(async () => {
    const ctx = await reviewerContext();
    // Browsers send a text area's line breaks as CRLF.
    const note = formText(form, "note").replaceAll("\r\n", "\n").trim();
    return decideReview(
      ctx,
      formText(form, "id"),
      parse(decisionSchema, { verdict: form.get("verdict"), note }),
    );
  });
  if (review instanceof AppError) return review.message;
  redirect(reviewsPath({ decided: review.id }));
}

export async function reopenAction(_lastError: unknown, form: FormData): Promise<string> {
  const review = await attempt(async () => reopenReview(await reviewerContext(), formText(form, "id")));
  if (review instanceof AppError) return review.message;
  redirect(reviewsPath({ analysis_id: review.analysis_id }));
}
