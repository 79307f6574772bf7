import { AppError } from "@/lib/console/base/errors";
import type { Beneficiary } from "@/lib/console/records/active-exceptions";
import { isAtLeast, type Severity } from "@/lib/events/types";
import type { Attempt } from "@/lib/policy/attempt";
import type { Allowance, Opening } from "@/lib/policy/exception";
import { narrowestAllowance, withAllowance } from "@/lib/policy/exceptions/allowance";
import { openingsOf } from "@/lib/policy/exceptions/openings";
import { isBroader, normalAllowance } from "@/lib/policy/exceptions/values";
import { quoted } from "@/lib/policy/parse/error";
import type { RerunPolicy } from "../rejudge";

/** A proposal in normal form, and what an admin should know of it. */
interface Assessment extends Allowance {
  whose: Beneficiary;
  causeSeverity: Severity;
  narrowest: string | null;
  opens: Opening[];
}

const OPENINGS_KEPT = 20;

export interface Judged {
  attempt: Attempt;
  severity: Severity;
  rerunPolicy: RerunPolicy;
}

function assess(allowance: Allowance, { attempt, severity, rerunPolicy }: Judged): Assessment {
  const { evaluator, whose } = rerunPolicy;
  const remedy = narrowestAllowance(attempt, evaluator);
  // A folder can let a file pass whose own name no policy can spell.
  const least = "refusal" in remedy ? undefined : remedy;
  const broader = !least || isBroader(allowance, least, evaluator.context);
  const needed = least?.target ?? ("path" in attempt ? attempt.path : allowance.target);

  const opens = openingsOf(allowance, evaluator, attempt).slice(0, OPENINGS_KEPT);
  if (opens.length === 0 && isAtLeast(severity, "high")) opens.push({ target: needed, severity });
  return { ...allowance, whose, causeSeverity: severity, narrowest: broader ? needed : null, opens };
}

/** Refuses an allowance that is malformed, too broad, or of no use to the task. `blockingEvents` come worst first. */
export function assessProposal(
  written: Allowance,
  blockingEvents: (Judged | { unjudged: string })[],
): Assessment {
  const [worst] = blockingEvents;
  if (!worst) {
    throw new AppError(
      "conflict",
      "Nothing that this task recorded would stop a rerun, so it needs no exception.",
    );
  }
  const judged = blockingEvents.filter((blocking) => "rerunPolicy" in blocking);
  for (const rerunPolicy of new Set(judged.map((blocking) => blocking.rerunPolicy))) {
    const allowance = normalAllowance(written, rerunPolicy.evaluator.context);
    if ("refusal" in allowance) throw new AppError("invalid", `target: ${allowance.refusal}`);
    const excepted = withAllowance(rerunPolicy.evaluator, allowance);
    const lifted = judged.find(
      (each) => each.rerunPolicy === rerunPolicy && excepted.judge(each.attempt).allowed,
    );
    if (lifted) return assess(allowance, lifted);
  }

  const remedy =
    "unjudged" in worst
      ? { refusal: worst.unjudged }
      : narrowestAllowance(worst.attempt, worst.rerunPolicy.evaluator);
  const advice =
    "refusal" in remedy ? remedy.refusal : `Its worst needs ${remedy.kind} ${quoted(remedy.target)}.`;
  throw new AppError(
    "invalid",
    `target: ${quoted(written.target)} would let none of this task's violations pass. ${advice}`,
  );
}
