import { storable } from "@/lib/events/fields";

/** At most `limit` UTF-16 units, never ending in half a character. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return storable(text);
  return `${storable(text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, ""))}…`;
}
