const REDRAW_MS = 200;
const CLEAR_LINE = "\r\x1b[K";

let drawnAt = -Infinity;

/** One line on a terminal, drawn over the last. Logs get nothing. */
export function showProgress(text: string): void {
  if (!process.stderr.isTTY || performance.now() - drawnAt < REDRAW_MS) return;
  drawnAt = performance.now();
  process.stderr.write(`${CLEAR_LINE}${text}`);
}

export function showPercentage(verb: string): (fraction: number) => void {
  return (fraction) => showProgress(`${verb}: ${Math.floor(fraction * 100)}%`);
}

export function clearProgress(): void {
  if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE);
  drawnAt = -Infinity;
}
