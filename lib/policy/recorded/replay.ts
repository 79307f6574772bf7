import { isAtLeast, SEVERITIES, type Severity } from "@/lib/events/types";
import { isWithin } from "@/lib/text/path-map";
import { REDACTED } from "@/lib/text/redact";
import { isInternal } from "../addresses";
import type { Attempt, FileAttempt, Decision } from "../attempt";
import { EXCEPTION_RULE } from "../exception";
import type { Judge } from "./judge";
import {
  attemptOf,
  detailField,
  detailText,
  interpreterOf,
  isFolded,
  normalPath,
  type ObservedEvent,
  UNKNOWN_SCRATCH,
} from "./recorded";

/** A draft policy and the run's own, against which one run's events are judged. */
export interface Comparison {
  draft: Judge;
  /** The policy that the run was under. Most events never need it. */
  own(): Judge | undefined;
  /** Only what the two policies say differently counts as a change. */
  onlyDifferences: boolean;
  isSameText: boolean;
  fromCollector: boolean;
  hasFacts: boolean;
}

/** Why one event cannot be judged with certainty. */
type BlindSpot =
  | "no_policy_meaning"
  | "redacted"
  | "folded"
  | "link"
  | "name_unknown"
  | "address_unknown"
  | "context_missing"
  | "not_reproduced";

/** With no decision, the event stands as it was recorded. */
export interface Ruling {
  decision?: Decision;
  blindSpot?: BlindSpot;
}

const BYTECODE_FILE = "__pycache__/module.pyc";

/** What the draft makes of one recorded event. */
export function rejudge(event: ObservedEvent, comparison: Comparison): Ruling {
  const attempt = attemptOf(event);
  if (!attempt) return { blindSpot: "no_policy_meaning" };
  if (isObscured(event, attempt)) return { blindSpot: "redacted" };
  if ((attempt.kind === "fs_read" || attempt.kind === "fs_write") && isFolded(event)) {
    return rejudgeFolded(event, attempt, comparison);
  }
  const { draft, own } = comparison;
  const asked = withInterpreter(event, attempt, comparison);
  const decision = draft.judge(asked, event);

  const doubt = doubtAbout(event, asked, decision, comparison);
  if (doubt) return { blindSpot: doubt };
  if (decision.allowed === event.allowed && (decision.allowed || decision.severity === event.severity)) {
    return { decision: { ...decision, severity: event.severity } };
  }
  return settle(event, asked, decision, own()?.judge(asked, event), comparison);
}

/** The draft's decision differs from the recorded one. `before`, by the run's own policy, shows whether the draft is why. */
function settle(
  event: ObservedEvent,
  attempt: Attempt,
  decision: Decision,
  before: Decision | undefined,
  { draft, onlyDifferences, isSameText, fromCollector, hasFacts }: Comparison,
): Ruling {
  const isAsBefore = before?.allowed === decision.allowed && before.severity === decision.severity;
  // Sampling and other senders rate a denial in their own way, which no draft changes.
  if (decision.allowed === event.allowed) {
    return { decision: isAsBefore ? { ...decision, severity: event.severity } : decision };
  }
  if (isAsBefore && onlyDifferences) return {};
  if (before?.allowed === decision.allowed && before.rule === decision.rule) {
    const isUnlisted = "path" in attempt && !decision.allowed && decision.entry === undefined;
    const lacksFolders = draft.evaluator.context.scratch === UNKNOWN_SCRATCH || (fromCollector && !hasFacts);
    if (isUnlisted && lacksFolders) return { blindSpot: "context_missing" };
    if (fromCollector || isSameText) return { blindSpot: "not_reproduced" };
  }
  const lacksAddress = attempt.kind === "net_connect" && attempt.protocol !== "unix" && !attempt.address;
  return decision.allowed && lacksAddress ? { decision, blindSpot: "address_unknown" } : { decision };
}

function isObscured(event: ObservedEvent, { kind }: Attempt): boolean {
  if (["process_depth", "process_fanout", "syscall", "capability"].includes(kind)) return false;
  const target = event.path_or_addr;
  return target.includes(REDACTED) || target.endsWith("…");
}

/** Judges a script by its interpreter if the draft newly denies that. One that was denied or excepted has its own event. */
function withInterpreter(event: ObservedEvent, attempt: Attempt, { draft, own }: Comparison): Attempt {
  const hasRun = event.allowed && detailText(event, "syscall") && !detailText(event, "error");
  if (attempt.kind !== "process_exec" || !hasRun) return attempt;
  const path = normalPath(interpreterOf(event)?.path ?? "");
  if (path === undefined || path === attempt.path || !draft.judge(attempt).allowed) return attempt;
  const interpreter: Attempt = { kind: "process_exec", path };
  if (draft.judge(interpreter).allowed) return attempt;
  const before = own()?.judge(interpreter);
  return before?.allowed && before.rule !== EXCEPTION_RULE ? interpreter : attempt;
}

/** A fact that was not recorded, and that could overturn the decision. */
function doubtAbout(
  event: ObservedEvent,
  attempt: Attempt,
  decision: Decision,
  { draft, own }: Comparison,
): BlindSpot | undefined {
  if (attempt.kind === "net_connect" && attempt.protocol !== "unix") {
    const { address, host } = attempt;
    const isNameless =
      host === undefined && (detailField(event, "sampled") ?? detailField(event, "sensed")) === true;
    if (!isNameless || decision.allowed || !address || isInternal(address)) return undefined;
    return draft.evaluator.policy.network.allowed_domains.length > 0 ? "name_unknown" : undefined;
  }
  if (!("path" in attempt)) return undefined;
  const isNewlyBlocked = event.allowed && !decision.allowed && decision.entry !== undefined;
  if (!isNewlyBlocked && draft.mayNameUnplaced(attempt.path)) return "context_missing";

  const path = decision.allowed ? normalPath(detailText(event, "requested") ?? "") : undefined;
  if (path === undefined || path === attempt.path) return undefined;
  const isBlockedBy = (judge?: Judge): boolean => {
    const asSpelt = judge?.judge({ ...attempt, path });
    return asSpelt?.allowed === false && asSpelt.entry !== undefined;
  };
  return isBlockedBy(draft) && !isBlockedBy(own()) ? "link" : undefined;
}

/**
 * Attempts under a quiet prefix such as `/usr` are stored as a count, without paths. They can be judged only if
 * the draft treats alike every part of the prefix where the run's own policy gives the recorded answer.
 */
function rejudgeFolded(event: ObservedEvent, attempt: FileAttempt, comparison: Comparison): Ruling {
  const { draft } = comparison;
  const own = comparison.own();
  const prefix = attempt.path;
  const places = new Set([prefix, ...draft.boundariesBelow(prefix), ...(own?.boundariesBelow(prefix) ?? [])]);
  const probes = [...places].flatMap((place): FileAttempt[] => {
    if (attempt.kind === "fs_write") {
      const path = place.includes("/__pycache__") ? place : `${place === "/" ? "" : place}/${BYTECODE_FILE}`;
      return [{ ...attempt, path }];
    }
    // Devices may be listed where they may not be read.
    const read = { ...attempt, path: place };
    return isWithin(place, "/dev") ? [read, { ...read, op: "list" }] : [read];
  });
  const possible = probes.filter((probe) => !own || own.judge(probe).allowed === event.allowed);
  // Take the mildest decision: nothing shows that the job touched a path that is rated worse.
  const [mildest, ...others] = possible
    .map((probe) => draft.judge(probe))
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  if (!mildest) return comparison.onlyDifferences ? {} : { blindSpot: "not_reproduced" };
  if (others.some(({ allowed }) => allowed !== mildest.allowed)) return { blindSpot: "folded" };
  if (mildest.allowed)
    return { decision: event.allowed ? { ...mildest, severity: event.severity } : mildest };
  const stops = ({ severity }: Decision): boolean => draft.evaluator.quarantines(severity);
  return { decision: mildest, blindSpot: !stops(mildest) && others.some(stops) ? "folded" : undefined };
}

/** The collector rates its notices below `quarantine_at`, so their severity follows the draft's threshold. */
export function recordedSeverity(
  { severity }: ObservedEvent,
  { draft, own, fromCollector }: Comparison,
): Severity {
  if (!fromCollector || severity === "info" || isAtLeast(severity, "medium")) return severity;
  return own()?.evaluator.noteSeverity === severity ? draft.evaluator.noteSeverity : severity;
}
