import { matchesHost, spellLabels, type RolloutSubject } from "./rollout";

/** Gives a policy to the jobs that name none. It has a label, a host pattern, or both. */
export interface Assignment {
  label: string | null;
  host: string | null;
  policy: string;
}

function narrowness({ host }: Assignment): number {
  if (!host) return 0;
  return host.includes("*") ? host.replaceAll("*", "").length + 1 : Number.MAX_SAFE_INTEGER;
}

/** The narrowest first. Equals keep their order. */
export function inPrecedence<T extends Assignment>(assignments: T[]): T[] {
  return assignments.toSorted((a, b) => +!!b.label - +!!a.label || narrowness(b) - narrowness(a));
}

/** `assignments` are in their order of precedence. */
export function assignmentFor<T extends Assignment>(assignments: T[], job: RolloutSubject): T | undefined {
  const labels = spellLabels(job.labels);
  return assignments.find(
    ({ label, host }) =>
      (!label || labels.includes(label)) && (!host || matchesHost(host, job.host.toLowerCase())),
  );
}

/** Such as "label team=data on host ci-*". */
export function describeAssignment({ label, host }: Omit<Assignment, "policy">): string {
  return [label && `label ${label}`, host && `host ${host}`].filter(Boolean).join(" on ");
}
