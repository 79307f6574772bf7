import { UserError } from "@/lib/node/system/errors";

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 3.6e6, d: 8.64e7 };
/** The longest that a timer can be set for, with room to spare. */
const MAX_DURATION_MS = 24 * 8.64e7;

/** `90`, `1.5s`, `10m` or `1h30m`. A bare number is seconds. */
export function parseDuration(flag: string, text: string, mostMs = MAX_DURATION_MS): number {
  const spelt = /^[\d.]+$/.test(text) ? `${text}s` : text.toLowerCase().replaceAll(" ", "");
  const parts = [...spelt.matchAll(/([\d.]+)(ms|min|[smhd])/gy)];
  const total = parts.reduce(
    (sum, [, amount, unit = ""]) => sum + Number(amount) * (MS_PER_UNIT[unit] ?? NaN),
    0,
  );
  if (parts.map(([part]) => part).join("") !== spelt || !(total > 0)) {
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
