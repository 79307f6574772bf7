import { and, eq } from "drizzle-orm";
import type { Queryable } from "@/db/client";
import { runs } from "@/db/schema";
import type { Context } from "@/lib/console/base/context";
import { AppError } from "@/lib/console/base/errors";
import { requireRole } from "@/lib/console/base/roles";
import type { Approval } from "@/lib/console/records/approval";
import { scopesFor } from "@/lib/console/records/exception";
import type { Allowance } from "@/lib/policy/exception";
import { narrowestAllowance } from "@/lib/policy/exceptions/allowance";
import { attemptOf } from "@/lib/policy/recorded/recorded";
import { readRerunPolicy } from "../rejudge";
import type { RerunCause } from "../rerun";
import type { Judged } from "./assess";

const EVENT_KIND = {
  host: "net_connect",
  read: "fs_read",
  write: "fs_write",
  program: "process_exec",
} as const;

export type ExceptionOffer = Pick<RerunCause, "policy" | "home" | "scratch" | "scopes"> & {
  narrowest: Allowance;
};

/** The attempts of a request that a rerun would be denied. Throws if there is none, or if that cannot be known. */
export async function findDeniedAttempts(db: Queryable, approval: Approval): Promise<[Judged, ...Judged[]]> {
  const { analysis_id, run_id, kind, op, address, targets } = approval;
  const [run] = await db
    .select()
    .from(runs)
    .where(and(eq(runs.analysisId, analysis_id), eq(runs.id, run_id)));
  const rerunPolicy = run ? await readRerunPolicy(db, run) : "Its run has not arrived yet.";
  if (typeof rerunPolicy === "string") throw new AppError("conflict", rerunPolicy);
  // A name that leads to an internal address needs an exception for each, the name's first.
  const [first, ...others] = [{ op }, ...(address ? [{ op, address }] : [])].flatMap((raw_detail) =>
    targets.flatMap((path_or_addr) => {
      const attempt = attemptOf({ kind: EVENT_KIND[kind], path_or_addr, raw_detail });
      const decision = attempt && rerunPolicy.evaluator.judge(attempt);
      return attempt && decision?.allowed === false
        ? { attempt, severity: decision.severity, rerunPolicy }
        : [];
    }),
  );
  if (!first) throw new AppError("conflict", "A rerun would be allowed this, so it needs no exception.");
  return [first, ...others];
}

/** What a reviewer would propose, so that later runs need not ask. */
export async function offerException(ctx: Context, approval: Approval): Promise<ExceptionOffer> {
  requireRole(ctx.actor, "reviewer");
  const [{ attempt, rerunPolicy }] = await findDeniedAttempts(ctx.db, approval);
  const { whose, evaluator } = rerunPolicy;
  const narrowest = narrowestAllowance(attempt, evaluator);
  if ("refusal" in narrowest) throw new AppError("conflict", narrowest.refusal);
  const { home, scratch } = evaluator.context;
  return { policy: whose.policy, home, scratch, scopes: scopesFor(whose), narrowest };
}
