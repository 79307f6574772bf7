import { isAtLeast } from "@/lib/events/types";
import { isWithin, PathMap } from "@/lib/text/path-map";
import type { Attempt, Decision } from "../attempt";
import { homeOf } from "../breadth";
import type { RunContext } from "../context";
import { Evaluator } from "../engine/evaluator";
import { LiveProcesses } from "../recorded/live-processes";
import { resolvePolicy } from "../resolve";

export const DEFAULT_POLICY = resolvePolicy({ version: 1 });
const NOTHING_LEARNT = { ...DEFAULT_POLICY, fs_reads: { ...DEFAULT_POLICY.fs_reads, allowed_groups: [] } };

const MAX_REMEMBERED = 10_000;

/** What is needed only while one run's events are being read. */
export class ObservedRun {
  /** The default's blocks and severities, with nothing allowed yet. */
  readonly baseline: Evaluator;
  readonly processes = new LiveProcesses();
  private readonly preset: Evaluator;
  private made = new PathMap<true>();
  private madeCount = 0;

  constructor(readonly context: RunContext) {
    this.baseline = new Evaluator(NOTHING_LEARNT, context);
    this.preset = new Evaluator(DEFAULT_POLICY, context);
  }

  byDefault(attempt: Attempt): Decision {
    return this.preset.judge(attempt);
  }

  /** Another user's keys, or those in a HOME that was not recorded, are no more to be granted than one's own. */
  asIfOwnHome(attempt: Attempt): Decision | undefined {
    const { home, scratch } = this.context;
    if (!("path" in attempt) || attempt.path.startsWith(`${scratch}/`)) return undefined;
    const other = homeOf(attempt.path, home);
    // A HOME may lie within a user's real one, whose keys are then outside it.
    if (other === undefined || (isWithin(home, other) && isWithin(attempt.path, home))) return undefined;
    return this.preset.judge({ ...attempt, path: home + attempt.path.slice(other.length) });
  }

  noteMade(components: string[]): void {
    if (++this.madeCount % MAX_REMEMBERED === 0) this.made = new PathMap();
    this.made.set(components, true);
  }

  /** Whether the job itself made this path, or a folder above it. */
  hasMade(components: string[]): boolean {
    return this.made.nearest(components) ?? false;
  }
}

export function isRoutine({ allowed, severity }: Pick<Decision, "allowed" | "severity">): boolean {
  return !allowed && !isAtLeast(severity, "medium");
}
