import { AppError } from "@/lib/console/base/errors";
import { isAtLeast, type Severity } from "@/lib/events/types";
import { narrowestAllowance, withAllowance } from "@/lib/policy/exceptions/allowance";
import { openingsOf } from "@/lib/policy/exceptions/openings";
import { isBroader, normalAllowance } from "@/lib/policy/exceptions/values";
import { quoted } from "@/lib/policy/parse/error";
import type { Allowance, Opening } from "@/lib/policy/exception";
import type { Grounds, Obstacle } from "@/lib/console/reviews/rejudge";
import type { Beneficiary } from "@/lib/console/records/active-exceptions";

/** A proposal in normal form, and what an admin should know of it. */
export interface Assessment extends Allowance {
  whose: Beneficiary;
  causeSeverity: Severity;
  narrowest: string | null;
  opens: Opening[];
}

const OPENINGS_KEPT = 20;

type Judged = Extract<Obstacle, { grounds: Grounds }>;

function assess(allowance: Allowance, { attempt, severity, grounds }: Judged): Assessment {
  const { evaluator, whose } = grounds;
  const remedy = narrowestAllowance(attempt, evaluator);
  // A folder can let a file pass whose own name no policy can spell.
  const least = "refusal" in remedy ? undefined : remedy;
  const broader = !least || isBroader(allowance, least, evaluator.context);
  const needed = least?.target ?? ("path" in attempt ? attempt.path : allowance.target);

  const opens = openingsOf(allowance, evaluator, attempt).slice(0, OPENINGS_KEPT);
  if (opens.length === 0 && isAtLeast(severity, "high")) opens.push({ target: needed, severity });
  return { ...allowance, whose, causeSeverity: severity, narrowest: broader ? needed : null, opens };
}

/** Refuses an allowance that is malformed, too broad, or of no use to the task. `obstacles` come worst first. */
export function assessProposal(written: Allowance, obstacles: Obstacle[]): Assessment {
  const [worst] = obstacles;
  if (!worst) {
    throw new AppError(
      "conflict",
      "Nothing that this task recorded would stop a rerun, so it needs no exception.",
    );
  }
  const judged = obstacles.filter((obstacle) => "grounds" in obstacle);
  for (const grounds of new Set(judged.map((obstacle) => obstacle.grounds))) {
    const allowance = normalAllowance(written, grounds.evaluator.context);
    if ("refusal" in allowance) throw new AppError("invalid", `target: ${allowance.refusal}`);
    const excepted = withAllowance(grounds.evaluator, allowance);
    const lifted = judged.find((each) => each.grounds === grounds && excepted.judge(each.attempt).allowed);
    if (lifted) return assess(allowance, lifted);
  }

  const remedy =
    "unjudged" in worst
      ? { refusal: worst.unjudged }
      : narrowestAllowance(worst.attempt, worst.grounds.evaluator);
  const advice =
    "refusal" in remedy ? remedy.refusal : `Its worst needs ${remedy.kind} ${quoted(remedy.target)}.`;
  throw new AppError(
    "invalid",
    `target: ${quoted(written.target)} would let none of this task's violations pass. ${advice}`,
  );
}
