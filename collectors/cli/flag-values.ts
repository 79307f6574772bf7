import { UserError } from "@/lib/node/system/errors";
import { durationMs } from "@/lib/text/duration";

/** The longest that a timer can be set for, with room to spare. */
const MAX_DURATION_MS = 24 * 8.64e7;

export function parseDuration(flag: string, text: string, mostMs = MAX_DURATION_MS): number {
  const total = durationMs(text);
  if (!(total > 0)) {
    throw new UserError(`${flag} takes a time such as 30s, 10m or 1h30m, not "${text}".`);
  }
  if (total > mostMs) throw new UserError(`${flag} can be at most ${mostMs / 8.64e7}d, not "${text}".`);
  return total;
}

/** `KEY=VALUE` split at its first `=`. The value is undefined when there is none. */
export function splitAssignment(text: string): [name: string, value: string | undefined] {
  const at = text.indexOf("=");
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + 1)];
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
