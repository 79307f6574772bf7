import type { RunExample } from "@/lib/console/policies/replay/report";
import { exampleOf, shownTarget } from "@/lib/console/policies/replay/shown";
import { DEFAULT_QUARANTINE_AT } from "@/lib/console/records/run";
import { isAtLeast } from "@/lib/events/types";
import { causeKeyOf } from "../cause-key";
import type { Denial, DryRun } from "./read-dry-runs";
import type { Rollout, RolloutCause, RolloutHost, Readiness } from "./report";

const CAUSES_TRACKED = 5000;
const CAUSES_SHOWN = 100;
const EXAMPLES = 3;

interface Group {
  shown: Pick<RolloutCause, "key" | "kind" | "rule" | "target" | "severity">;
  runs: number;
  lastRun?: DryRun;
  analyses: Set<string>;
  hosts: Set<string>;
  firstMs: number;
  lastMs: number;
  examples: RunExample[];
}

const nothing = (): Readiness => ({
  dry_runs: 0,
  would_quarantine: 0,
  clean: 0,
  clean_with_denials: 0,
  unfinished: 0,
});

/** Adds up dry runs, which come newest first. */
export class RolloutTally {
  readonly total = nothing();
  private readonly hosts = new Map<string, RolloutHost>();
  private readonly groups = new Map<string, Group>();

  add(run: DryRun): void {
    const violations = run.denials.filter(({ severity }) =>
      isAtLeast(severity, run.quarantineAt ?? DEFAULT_QUARANTINE_AT),
    );
    const host = this.hosts.get(run.host) ?? {
      host: run.host,
      last_run_at: run.startedAt.toISOString(),
      ...nothing(),
    };
    this.hosts.set(run.host, host);
    const state = violations.length > 0 ? "would_quarantine" : run.finishedAt ? "clean" : "unfinished";
    for (const readiness of [this.total, host]) {
      readiness.dry_runs++;
      readiness[state]++;
      if (state === "clean" && run.denials.length > 0) readiness.clean_with_denials++;
    }
    for (const violation of violations) this.addViolation(run, violation);
  }

  report(): Omit<Rollout, "counted_since"> {
    const causes = [...this.groups.values()].sort((a, b) => b.runs - a.runs || b.lastMs - a.lastMs);
    return {
      ...this.total,
      causes: causes
        .slice(0, CAUSES_SHOWN)
        .map(({ shown, runs, analyses, hosts, firstMs, lastMs, examples }) => ({
          ...shown,
          runs,
          analyses: analyses.size,
          hosts: hosts.size,
          first_seen: new Date(firstMs).toISOString(),
          last_seen: new Date(lastMs).toISOString(),
          examples,
        })),
      more_causes: causes.length > CAUSES_SHOWN,
      hosts: [...this.hosts.values()].sort(
        (a, b) =>
          b.would_quarantine - a.would_quarantine ||
          b.clean_with_denials - a.clean_with_denials ||
          b.dry_runs - a.dry_runs,
      ),
    };
  }

  private addViolation(run: DryRun, violation: Denial): void {
    const { kind, rule, severity, at_ms: at } = violation;
    const key = causeKeyOf(violation, run);
    let group = this.groups.get(key);
    if (!group) {
      if (this.groups.size >= CAUSES_TRACKED) return;
      const shown = { key, kind, rule, severity, target: shownTarget(violation.path_or_addr, run) };
      group = {
        shown,
        runs: 0,
        analyses: new Set(),
        hosts: new Set(),
        firstMs: at,
        lastMs: at,
        examples: [],
      };
      this.groups.set(key, group);
    }
    if (isAtLeast(severity, group.shown.severity)) group.shown.severity = severity;
    group.firstMs = Math.min(group.firstMs, at);
    group.lastMs = Math.max(group.lastMs, at);
    if (group.lastRun === run) return;
    group.lastRun = run;
    group.analyses.add(run.analysisId);
    group.hosts.add(run.host);
    if (group.runs++ < EXAMPLES) group.examples.push(exampleOf(run));
  }
}
