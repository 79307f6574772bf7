const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, min: 6e4, h: 3.6e6, d: 8.64e7 };

/** Reads `90`, `1.5s`, `10m` or `1h30m`, where a bare number is seconds. NaN for any other text. */
export function durationMs(text: string): number {
  const spelt = /^[\d.]+$/.test(text) ? `${text}s` : text.toLowerCase().replaceAll(" ", "");
  const parts = [...spelt.matchAll(/([\d.]+)(ms|min|[smhd])/gy)];
  if (parts.map(([part]) => part).join("") !== spelt) return NaN;
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (MS_PER_UNIT[unit] ?? NaN), 0);
}
