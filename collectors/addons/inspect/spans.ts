import type { Span } from "./finding";

export function spanOf({ index, 0: text }: RegExpExecArray): Span {
  return { start: index, end: index + text.length };
}

/** The last that starts at or before a position, of spans in order. */
export function lastFrom<T extends { start: number }>(spans: readonly T[], position: number): T | undefined {
  let [low, high] = [0, spans.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle]?.start ?? Infinity) <= position) low = middle + 1;
    else high = middle;
  }
  return spans[low - 1];
}

/** Of spans in order and apart, one that shares a character with this one. */
export function touching<T extends Span>(spans: readonly T[], { start, end }: Span): T | undefined {
  const last = lastFrom(spans, end - 1);
  return last && last.end > start ? last : undefined;
}

export interface Rewritten {
  text: string;
  /** Where a position of the new text was in the old. */
  origin(position: number): number;
}

/** Like `replace`. `edit` also learns where its answer will stand in the new text. */
export function rewrite(
  source: string,
  pattern: RegExp,
  edit: (found: string, from: number, to: number) => string,
): Rewritten {
  const shifts: { start: number; by: number }[] = [];
  let by = 0;
  const text = source.replace(pattern, (found: string, from: number) => {
    const edited = edit(found, from, from - by);
    if (edited.length === found.length) return edited;
    by += found.length - edited.length;
    shifts.push({ start: from + found.length - by, by });
    return edited;
  });
  return { text, origin: (position) => position + (lastFrom(shifts, position)?.by ?? 0) };
}
