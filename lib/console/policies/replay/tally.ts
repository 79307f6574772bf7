import type { Severity } from "@/lib/events/types";
import type { Decision } from "@/lib/policy/attempt";
import {
  BLIND_SPOTS,
  CHANGES,
  type BlindSpot,
  type Cause,
  type Change,
  type ChangedRuns,
  type ReplayReport,
  type RunExample,
} from "./report";

// Totals are exact. These bound only the detail, and with it the memory.
const GROUPS_TRACKED = 100;
const TARGETS_TRACKED = 100;
const GROUPS_SHOWN = 20;
const TARGETS_SHOWN = 5;
const EXAMPLES = 3;
const CHANGED_RUNS_SHOWN = 10;

/** A count of events, and of the runs that they are in. A run's events all come before the next run's. */
class Extent {
  count = 0;
  runs = 0;
  readonly examples: (RunExample & { target?: string })[] = [];
  private lastRun: RunExample | undefined;

  add(run: RunExample, count: number, target?: () => string): void {
    this.count += count;
    if (run === this.lastRun) return;
    this.lastRun = run;
    if (this.runs++ < EXAMPLES) this.examples.push(target ? { ...run, target: target() } : run);
  }
}

interface Group {
  rule: string;
  entry: string | null;
  extent: Extent;
  targets: Map<string, { cause: Cause; recorded: Severity; extent: Extent }>;
}

function tracked<Value>(
  map: Map<string, Value>,
  key: string,
  most: number,
  make: () => Value,
): Value | undefined {
  if (!map.has(key) && map.size < most) map.set(key, make());
  return map.get(key);
}

function largest<Item extends { extent: Extent }>(items: Iterable<Item>, most: number): Item[] {
  return [...items]
    .sort((a, b) => b.extent.runs - a.extent.runs || b.extent.count - a.extent.count)
    .slice(0, most);
}

const noChanges = (): { total: number; groups: Map<string, Group> } => ({ total: 0, groups: new Map() });
const noRuns = (): ChangedRuns => ({ runs: 0, enforced: 0, dry_runs: 0, examples: [] });

/** Adds up a replay. */
export class Tally {
  runs = 0;
  events = 0;
  unenforced = 0;
  private readonly changes = {
    denied: noChanges(),
    allowed: noChanges(),
    raised: noChanges(),
    lowered: noChanges(),
  };
  private readonly outcomes = { quarantined: noRuns(), spared: noRuns() };
  private readonly blindSpots = new Map<BlindSpot, Extent>();

  changed(
    change: Change,
    { rule, entry }: Pick<Decision, "rule" | "entry">,
    { run, cause, recorded, count }: { run: RunExample; cause: Cause; recorded: Severity; count: number },
  ): void {
    const changes = this.changes[change];
    changes.total += count;
    const group = tracked(changes.groups, `${rule}\0${entry ?? ""}`, GROUPS_TRACKED, () => ({
      rule,
      entry: entry ?? null,
      extent: new Extent(),
      targets: new Map(),
    }));
    if (!group) return;
    group.extent.add(run, count);
    const key = `${cause.kind} ${cause.severity} ${cause.target}`;
    const target = tracked(group.targets, key, TARGETS_TRACKED, () => ({
      cause,
      recorded,
      extent: new Extent(),
    }));
    target?.extent.add(run, count);
  }

  runChanged(outcome: "quarantined" | "spared", run: RunExample, cause: Cause): void {
    const changed = this.outcomes[outcome];
    changed[run.mode === "enforce" ? "enforced" : "dry_runs"]++;
    if (changed.runs++ < CHANGED_RUNS_SHOWN) changed.examples.push({ ...run, cause });
  }

  unjudged(reason: BlindSpot, run: RunExample, count = 0, target?: () => string): void {
    const extent = this.blindSpots.get(reason) ?? new Extent();
    this.blindSpots.set(reason, extent);
    extent.add(run, count, target);
  }

  report(): ReplayReport {
    const figures = ({ count, runs, examples }: Extent): Pick<Extent, "count" | "runs" | "examples"> => ({
      count,
      runs,
      examples,
    });
    return {
      newly_denied: this.changes.denied.total,
      newly_allowed: this.changes.allowed.total,
      severity_raised: this.changes.raised.total,
      severity_lowered: this.changes.lowered.total,
      runs: this.runs,
      events: this.events,
      would_quarantine: this.outcomes.quarantined,
      would_not_enforce: this.unenforced,
      would_spare: this.outcomes.spared,
      changes: CHANGES.flatMap((change) =>
        largest(this.changes[change].groups.values(), GROUPS_SHOWN).map(
          ({ rule, entry, extent, targets }) => ({
            change,
            rule,
            entry,
            count: extent.count,
            runs: extent.runs,
            targets: largest(targets.values(), TARGETS_SHOWN).map((target) => ({
              ...target.cause,
              recorded_severity: target.recorded,
              ...figures(target.extent),
            })),
          }),
        ),
      ),
      unjudged: (Object.keys(BLIND_SPOTS) as BlindSpot[]).flatMap((reason) => {
        const extent = this.blindSpots.get(reason);
        return extent ? { reason, message: BLIND_SPOTS[reason], ...figures(extent) } : [];
      }),
    };
  }
}
