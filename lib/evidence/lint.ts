import { describeEvent } from "../events/describe";
import { isAtLeast, SEVERITIES, type Severity } from "../events/types";
import { looksRandom } from "../policy/exceptions/generated-names";
import { decideProfiled, startedInterpreter } from "../policy/recorded/decide";
import { Judge } from "../policy/recorded/judge";
import { detailField, detailText } from "../policy/recorded/recorded";
import type { Policy } from "../policy/resolve";
import { PathSet } from "../text/path-map";
import type { Profile } from "./profile";
import { contextOfProfile, judgeableEvents } from "./profile-events";
import type { SarifResult } from "./sarif";
import { StableNames } from "./stable-names";
import { describeBlindness } from "./words";

export interface LintFinding {
  /** `error` would quarantine. A `note` leaves the profile clean. */
  level: SarifResult["level"];
  severity: Severity;
  rule: string;
  /** The value under that key of the policy which matched. */
  entry?: string;
  target: string;
  message: string;
}

export const COVERAGE_RULE = "coverage";

/** What a policy makes of a profiled run, the worst first. */
export function lintProfile(profile: Profile, policy: Policy): LintFinding[] {
  const judge = new Judge(policy, contextOfProfile(profile));
  const names = new StableNames(profile.events, profile.run);
  const findings = new Map<string, LintFinding>();
  const temporaries = followersOfTmpdir(profile);
  for (const event of judgeableEvents(profile)) {
    const isTemporary = temporaries.covers(event.path_or_addr);
    const interpreter = startedInterpreter(event);
    if (isTemporary && (!interpreter || temporaries.covers(interpreter.path))) continue;
    const decision = isTemporary && interpreter ? judge.judge(interpreter) : decideProfiled(event, judge);
    if (decision.allowed) continue;
    const { severity, rule, entry } = decision;
    const target = names.stable(event.path_or_addr);
    const serious = judge.evaluator.quarantines(severity)
      ? "error"
      : isAtLeast(severity, "medium") && "warning";
    const shown = { ...event, path_or_addr: names.portable(event.path_or_addr), count: 1, blocked: true };
    const attempt = describeEvent(shown).replace(/ Blocked\.$/, "");
    const message = `${attempt} Denied by ${rule}${entry === undefined ? "" : ` (${entry})`}, as ${severity}.`;
    const key = `${event.kind} ${rule} ${severity} ${target}`;
    if (!findings.has(key))
      findings.set(key, { level: serious || "note", severity, rule, entry, target, message });
  }

  const message = describeBlindness(profile);
  const blind = message
    ? [{ level: "warning", severity: "medium", rule: COVERAGE_RULE, target: "", message } as const]
    : [];
  const rank = ({ severity }: LintFinding): number => SEVERITIES.indexOf(severity);
  return [...blind, ...findings.values()].sort((a, b) => rank(b) - rank(a));
}

/** A dry run shares /tmp. What it names at random there goes to the private TMPDIR once it is enforced. */
function followersOfTmpdir({ run, events }: Profile): PathSet {
  const made = events.filter((event) => {
    const name = /^\/tmp\/([^/]+)$/.exec(event.path_or_addr)?.[1];
    const isNew = event.kind === "fs_write" && detailField(event, "exists") === false;
    return isNew && name !== undefined && looksRandom(name, detailText(event, "program"));
  });
  return new PathSet(run.mode === "dry-run" ? made.map(({ path_or_addr }) => path_or_addr) : []);
}
