import { LIST_OF_KIND } from "./content";
import type { DistinctEvents } from "./distinct-events";
import {
  NAME_LISTS,
  type Coverage,
  type ProfileContent,
  type ProfiledRun,
  type ProfilePart,
} from "./profile";

/** Levels with no gate. The sensors see far more than sampling does, but no failed attempt and no lookup. */
const UNGATED_LEVELS = ["off", "sampled", "sensors"];
/** The degradations which mean that the gate missed calls, or that events were lost. */
const BLIND_SPOTS = ["no_gate", "gate_error", "events_lost", "spool_full"];
/** Sampling sees what stays open, and so never these. */
const TOO_BRIEF_TO_SAMPLE: ProfilePart[] = ["lookups"];

export interface Sight {
  /** The events are a collector's, and not another tool's. */
  fromCollector: boolean;
  /** None of them is known to be missing. */
  isWhole: boolean;
}

/** How far each part of a profile can be relied on to be all that happened. */
export function coverageOf(
  content: Omit<ProfileContent, "coverage">,
  run: ProfiledRun,
  { fromCollector, isWhole }: Sight,
  { lostKinds, hasLostDenials }: DistinctEvents,
): ProfileContent["coverage"] {
  const hasStarted = run.isolation !== null;
  const isSampling = UNGATED_LEVELS.includes(run.isolation ?? "") || content.degradations.includes("no_gate");
  const hasGaps = !isWhole || content.degradations.some((id) => BLIND_SPOTS.includes(id));
  const lostLists = [...lostKinds].map((kind) => LIST_OF_KIND[kind]);

  function rate(part: ProfilePart, hasAny: boolean, hasLost: boolean): Coverage {
    // A job can evade the hooks that report capabilities, and another tool does not say what it watched.
    const isUnknown = !fromCollector || !hasStarted || part === "capabilities";
    if (isUnknown || (isSampling && TOO_BRIEF_TO_SAMPLE.includes(part)))
      return hasAny ? "sampled" : "not_observed";
    return isSampling || hasGaps || hasLost ? "sampled" : "full";
  }

  const lists = NAME_LISTS.map((list) => [
    list,
    rate(list, content[list].length > 0, lostLists.includes(list)),
  ]);
  // With no gate the kernel still denies, but tells nobody.
  const deniesUnseen = run.mode === "enforce" && content.degradations.includes("no_gate");
  const hasDenials = content.denials.length > 0;
  const isOwnAccount = fromCollector && hasStarted;
  return {
    ...(Object.fromEntries(lists) as Record<(typeof NAME_LISTS)[number], Coverage>),
    denials: deniesUnseen && !hasDenials ? "not_observed" : rate("denials", hasDenials, hasLostDenials),
    counters: rate("counters", hasStarted || !fromCollector, false),
    degradations: isOwnAccount ? (isWhole ? "full" : "sampled") : "not_observed",
    policy_hash: content.policy_hash === null ? "not_observed" : "full",
  };
}
