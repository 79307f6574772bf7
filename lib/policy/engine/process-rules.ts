import type { Severity } from "@/lib/events/types";
import { allow, deny, type Decision } from "../attempt";
import { EXCEPTION_RULE } from "../exception";
import { noteSeverity, type Policy } from "../resolve";
import type { ExceptionRules } from "./exception-rules";

export type Count = "depth" | "fanout";

/** More than this is worth a reviewer's glance, and no more: builds and pools go past it every day. */
export const USUAL: Record<Count, number> = { depth: 4, fanout: 30 };
/** No real build or pool gets here, and a fork bomb does within a second or two. */
export const RUNAWAY: Record<Count, number> = { depth: 256, fanout: 2048 };

export const USUAL_RULE = "unusual_process_count";
const STATED_SEVERITY: Record<Count, Severity> = { depth: "medium", fanout: "high" };

/** `entry` is the bound that a denied count is over. */
export function judgeCount(policy: Policy, exceptions: ExceptionRules, kind: Count, value: number): Decision {
  const rule = `process_limits.max_${kind}`;
  const stated = policy.process_limits[`max_${kind}`];
  const excepted = exceptions.limit(kind);
  if (value <= (stated ?? USUAL[kind])) return allow(rule);
  if (excepted && value <= excepted.most) return allow(EXCEPTION_RULE, excepted.id);
  const over = (limit: number): string => String(Math.max(limit, excepted?.most ?? 0));
  if (stated !== undefined && (kind === "fanout" || value <= RUNAWAY[kind]))
    return deny(STATED_SEVERITY[kind], rule, over(stated));
  if (value > RUNAWAY[kind]) return deny("high", "runaway_processes", over(RUNAWAY[kind]));
  return deny(noteSeverity(policy), USUAL_RULE, over(USUAL[kind]));
}
