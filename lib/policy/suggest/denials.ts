import type { EventKind } from "@/lib/events/types";
import { shownTarget } from "./omissions";

/** An attempt that an enforced run was refused, and that a policy could allow. */
export interface Denial {
  kind: EventKind;
  /** Safe to show. */
  target: string;
  count: number;
  /** What to pass as `grant` to have it allowed. */
  choice: string;
  granted: boolean;
}

const MAX_LISTED = 200;
const MAX_REMEMBERED = 100_000;

/** A refusal was someone's decision, so learning does not undo it unasked. */
export class Denials<Source> {
  private readonly refused = new Map<string, Denial & { source: Source }>();
  /** What some run did go on to do, as a dry run does. */
  private readonly done = new Set<string>();
  /** Attempts beyond what is remembered. */
  private forgotten = 0;

  constructor(private readonly grants: readonly string[]) {}

  noteDone(kind: EventKind, target: string): void {
    if (this.done.size < MAX_REMEMBERED) this.done.add(`${kind}:${target}`);
  }

  /** Gives whether it has been chosen, and is to be learnt. */
  noteRefused(kind: EventKind, target: string, count: number, source: Source): boolean {
    const choice = `${kind}:${target}`;
    const granted = this.grants.includes(choice);
    const known = this.refused.get(choice);
    if (known) known.count += count;
    else if (this.refused.size >= MAX_REMEMBERED) this.forgotten += count;
    else this.refused.set(choice, { kind, target: shownTarget(target), count, choice, granted, source });
    return granted;
  }

  result(): { listed: Denial[]; unlisted: number; staying: Source[] } {
    const all = [...this.refused.values()].filter(({ choice }) => !this.done.has(choice));
    return {
      listed: all
        .slice(0, MAX_LISTED)
        .map(({ kind, target, count, choice, granted }) => ({ kind, target, count, choice, granted })),
      unlisted: all.slice(MAX_LISTED).reduce((sum, { count }) => sum + count, this.forgotten),
      staying: all.flatMap(({ granted, source }) => (granted ? [] : source)),
    };
  }
}
