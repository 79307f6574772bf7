import type { RunMode } from "../events/types";
import type { RolloutGroup } from "./document";
import type { Policy } from "./resolve";

export interface RolloutSubject {
  host: string;
  labels: Readonly<Record<string, string>>;
}

export interface RolloutChoice {
  mode: RunMode;
  /** The policy key that decided, and the value under it. */
  rule: string;
  entry: string;
}

/** `*` stands for any run of characters, dots included. */
export function matchesHost(pattern: string, host: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return host === first;
  let at = first.length;
  for (const part of rest) {
    const found = host.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return host.startsWith(first) && host.slice(at).endsWith(last);
}

/** Each as `KEY=VALUE`. */
export function spellLabels(labels: RolloutSubject["labels"]): string[] {
  return Object.entries(labels).map(([name, value]) => `${name}=${value}`);
}

function matchIn(
  key: "enforce" | "dry_run",
  group: Required<RolloutGroup>,
  subject: RolloutSubject,
): Omit<RolloutChoice, "mode"> | undefined {
  const host = group.hosts.find((pattern) => matchesHost(pattern, subject.host.toLowerCase()));
  if (host !== undefined) return { rule: `rollout.${key}.hosts`, entry: host };
  const labels = new Set(spellLabels(subject.labels));
  const label = group.labels.find((each) => labels.has(each));
  return label === undefined ? undefined : { rule: `rollout.${key}.labels`, entry: label };
}

/** The mode of a run that passes neither `--enforce` nor `--dry-run`. */
export function rolloutMode(rollout: Policy["rollout"], subject: RolloutSubject): RolloutChoice {
  const enforced = matchIn("enforce", rollout.enforce, subject);
  if (enforced) return { mode: "enforce", ...enforced };
  const dry = matchIn("dry_run", rollout.dry_run, subject);
  return dry
    ? { mode: "dry-run", ...dry }
    : { mode: rollout.mode, rule: "rollout.mode", entry: rollout.mode };
}

interface Text {
  version: number;
  yaml: string;
}

/** A policy's current version, which may be on trial with the jobs that have one label. */
export interface CurrentVersion extends Text {
  only_for?: string | null;
  otherwise?: Text;
}

export function versionFor(current: CurrentVersion, labels: RolloutSubject["labels"]): Text {
  const isOnTrial = spellLabels(labels).some((label) => label === current.only_for);
  return (isOnTrial ? undefined : current.otherwise) ?? current;
}
