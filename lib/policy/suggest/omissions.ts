import { SEVERITIES, type EventKind, type Severity } from "@/lib/events/types";
import { visible } from "@/lib/text/visible";

export const OMISSION_REASONS = [
  "severe",
  "blocked",
  "too_broad",
  "unnameable",
  "built_in",
  "too_many",
] as const;
export type OmissionReason = (typeof OMISSION_REASONS)[number];

export const OMISSION_WORDS: Record<OmissionReason, string> = {
  severe: "rated high or critical",
  blocked: "a block names it",
  too_broad: "allowing it would grant too much",
  unnameable: "a policy cannot name it, or its name changes",
  built_in: "no policy can allow it",
  too_many: "there are too many like it",
};

/** Something that a job did and the suggestion does not allow. */
export interface Omission {
  kind: EventKind;
  /** Safe to show. */
  target: string;
  severity: Severity;
  reason: OmissionReason;
  count: number;
}

const DOING: Partial<Record<EventKind, string>> = {
  fs_read: "read",
  fs_write: "write",
  net_connect: "connect to",
  net_listen: "listen on",
  dns_query: "look up",
  process_exec: "run",
  process_fanout: "have",
  syscall: "call",
};

/** The verb that goes before an omission's target. */
export function doingOf({ kind }: Pick<Omission, "kind">): string {
  return DOING[kind] ?? kind;
}

export function describeOmission(omission: Omission): string {
  const { severity, target, reason } = omission;
  return `${severity}: ${doingOf(omission)} ${target} (${OMISSION_WORDS[reason]})`;
}

const MAX_LISTED_OF_A_SEVERITY = 50;
const MAX_TARGET_LENGTH = 200;

export function shownTarget(target: string): string {
  const short = target.length > MAX_TARGET_LENGTH ? `${target.slice(0, MAX_TARGET_LENGTH)}…` : target;
  return visible(short).replace(/[\uFFFD-\uFFFF]/g, "?");
}

/** Bounded for each severity, so that a flood of trifles cannot push out what is critical. */
export class Omissions {
  /** Attempts for which the list had no room. */
  unlisted = 0;
  private readonly bySeverity = new Map(
    SEVERITIES.map((severity) => [severity, new Map<string, Omission>()]),
  );

  add(omission: Omission): void {
    const { kind, severity, count } = omission;
    const target = shownTarget(omission.target);
    const listed = this.bySeverity.get(severity);
    const known = listed?.get(`${kind} ${target}`);
    if (known) known.count += count;
    else if (!listed || listed.size >= MAX_LISTED_OF_A_SEVERITY) this.unlisted += count;
    else listed.set(`${kind} ${target}`, { ...omission, target });
  }

  /** The worst first. */
  list(): Omission[] {
    return [...this.bySeverity.values()].reverse().flatMap((listed) => [...listed.values()]);
  }
}
