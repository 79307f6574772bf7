/** Widest first. Each divides the one before, and buckets are aligned to the Unix epoch. */
export const ROLLUP_WIDTHS_SECONDS = [86_400, 3600, 60];

/** `[from, to)` in milliseconds. With a width it is whole buckets; without, it must be read from events. */
export interface Span {
  from: number;
  to: number;
  widthSeconds?: number;
}

/** Tiles `[from, to)` with the widest buckets that fit, leaving under a minute at each end. */
export function tile(from: number, to: number, widths = ROLLUP_WIDTHS_SECONDS): Span[] {
  if (from >= to) return [];
  const [widthSeconds, ...narrower] = widths;
  if (widthSeconds === undefined) return [{ from, to }];
  const width = widthSeconds * 1000;
  const first = Math.ceil(from / width) * width;
  const last = Math.floor(to / width) * width;
  if (first >= last) return tile(from, to, narrower);
  return [
    ...tile(from, first, narrower),
    { from: first, to: last, widthSeconds },
    ...tile(last, to, narrower),
  ];
}
