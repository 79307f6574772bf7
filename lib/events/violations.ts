import { visible } from "../text/visible";
import { isAtLeast, SEVERITIES, type EventKind, type Observation, type Severity } from "./types";

const TAG = "sandbox_violations";
const MAX_LINES = 50;
const MAX_TARGET_LENGTH = 400;

/** The verbs are those of macOS's sandbox, which models and other tools already know. */
const WORDING: Partial<Record<EventKind, { verb?: string; reason?: string }>> = {
  fs_read: { verb: "file-read*" },
  fs_write: { verb: "file-write*" },
  net_connect: { verb: "network-outbound" },
  net_listen: { verb: "network-bind" },
  dns_query: { verb: "network-outbound", reason: "name lookup" },
  process_exec: { verb: "process-exec*" },
  process_spawn: { verb: "process-fork" },
  process_depth: { verb: "process-fork", reason: "nested too deeply" },
  process_fanout: { verb: "process-fork", reason: "too many children at once" },
  // Its target is the call's name, which serves as the verb.
  syscall: {},
  finding: { verb: "code", reason: "found by --verify" },
  capability: { verb: "capability", reason: "self-reported" },
};

/** A denial that is more than a routine probe. */
export function isViolation({ allowed, severity }: Observation): boolean {
  return !allowed && isAtLeast(severity, "medium");
}

const asEscape = (character: string): string => `\\x${character.charCodeAt(0).toString(16)}`;

/** For hostile text that is printed near a block, where it must not pass for one of the tags. */
export function withoutTags(text: string): string {
  return text.replace(new RegExp(`<(?=/?${TAG})`, "gi"), asEscape);
}

/** One line that holds no tag, cannot end in a reason, and survives trimming. */
function spell(target: string): string {
  const characters = [...visible(target).replace(/[<>]|(?<=^|\s)\(|^ | $/g, asEscape)];
  const excess = characters.length - MAX_TARGET_LENGTH;
  if (excess > 0) characters.splice(MAX_TARGET_LENGTH / 2, excess + 1, "…");
  return characters.join("");
}

function lineOf({ kind, path_or_addr, blocked, rule }: Observation): string {
  const { verb, reason } = WORDING[kind] ?? { verb: "other" };
  // Without this, a denied request reads as if its whole host were closed.
  const scope = rule?.startsWith("network.requests") && "by a rule for requests";
  const reasons = [reason, scope, !blocked && "not blocked"].filter(Boolean).join(", ");
  return ["deny", verb, spell(path_or_addr), reasons && `(${reasons})`].filter(Boolean).join(" ");
}

/** Gathers the block as events come, in bounded memory. */
export class ViolationsBlock {
  /** In the order that they were first seen. */
  private readonly lines = new Map<string, { rank: number; attempts: number }>();
  private readonly linesBySeverity: Partial<Record<Severity, number>> = {};
  private unlisted = 0;

  /** Only what was really stopped counts: a model must not work round a call that succeeded. */
  add(event: Observation): void {
    if (!event.blocked || !isViolation(event)) return;
    const { severity, count } = event;
    const line = lineOf(event);
    const rank = SEVERITIES.indexOf(severity);
    const known = this.lines.get(line);
    const held = this.linesBySeverity[severity] ?? 0;
    if (known) {
      known.rank = Math.max(known.rank, rank);
      known.attempts += count;
    } else if (held < MAX_LINES) {
      this.linesBySeverity[severity] = held + 1;
      this.lines.set(line, { rank, attempts: count });
    } else this.unlisted += count;
  }

  /** What stopped the run is listed whatever it was. */
  addCause(event: Observation): void {
    this.lines.set(lineOf(event), { rank: SEVERITIES.length, attempts: event.count });
  }

  /** Empty when there is nothing to list. The most severe lines are the ones kept. */
  toString(): string {
    const all = [...this.lines];
    if (all.length === 0) return "";
    const surplus = new Map(all.toSorted(([, a], [, b]) => b.rank - a.rank).slice(MAX_LINES));
    const unlisted = [...surplus.values()].reduce((sum, { attempts }) => sum + attempts, this.unlisted);
    const lines = [...this.lines.keys()].filter((line) => !surplus.has(line));
    if (unlisted > 0) lines.push(`deny (${unlisted} more not listed)`);
    return `<${TAG}>\n${lines.join("\n")}\n</${TAG}>\n`;
  }
}

/** The `<sandbox_violations>` block for these events, or "" if none of them belongs in it. */
export function formatViolations(events: Iterable<Observation>): string {
  const block = new ViolationsBlock();
  for (const event of events) block.add(event);
  return block.toString();
}
