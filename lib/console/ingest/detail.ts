import { storable } from "@/lib/events/fields";

const MAX_DEPTH = 32;
const MAX_JSON_LENGTH = 256 * 1024;
const MAX_KEPT_FIELDS = 32;

/** Any `raw_detail` as the JSON of an object that Postgres accepts. It never costs the event its place. */
export function detailJson(detail: unknown): string | null {
  if (detail === undefined || detail === null) return null;
  const fields = typeof detail === "object" && !Array.isArray(detail) ? detail : { value: detail };
  const cleaned = isClean(fields, 0) ? fields : cleanFields(fields, 1);
  const json = JSON.stringify(cleaned);
  if (json.length <= MAX_JSON_LENGTH) return json;

  const small = Object.entries(cleaned)
    .filter((field) => JSON.stringify(field).length < MAX_JSON_LENGTH / MAX_KEPT_FIELDS)
    .slice(0, MAX_KEPT_FIELDS - 1);
  return JSON.stringify({ ...Object.fromEntries(small), truncated: true });
}

/** Nearly every detail is, and finding that out is far cheaper than a copy. */
function isClean(value: unknown, depth: number): boolean {
  if (typeof value === "string") return storable(value) === value;
  if (typeof value !== "object" || value === null) return true;
  if (depth >= MAX_DEPTH) return false;
  for (const key in value) {
    if (storable(key) !== key || !isClean(Reflect.get(value, key), depth + 1)) return false;
  }
  return true;
}

function cleanFields(fields: object, depth: number): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [storable(key), clean(value, depth)]),
  );
}

function clean(value: unknown, depth: number): unknown {
  if (typeof value === "string") return storable(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_DEPTH) return "(nested too deeply)";
  return Array.isArray(value) ? value.map((item) => clean(item, depth + 1)) : cleanFields(value, depth + 1);
}
