const SIZE_UNITS = ["", "K", "M", "G", "T"];

/** As `parseSize` takes it, such as `1.5G`. */
export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(2))}${SIZE_UNITS[power]}`;
}

/** `512M`, `2 GiB` or a number of bytes. Undefined when it is no size. */
export function parseSize(text: string): { bytes: number; unit: string } | undefined {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])I?)?B?$/.exec(text.toUpperCase()) ?? [];
  return amount ? { bytes: Math.floor(Number(amount) * 1024 ** SIZE_UNITS.indexOf(unit)), unit } : undefined;
}
