import { storable } from "@/lib/events/fields";

const MAX_DEPTH = 32;
const MAX_JSON_LENGTH = 256 * 1024;
const MAX_KEPT_FIELDS = 32;

/** Any `raw_detail` as the JSON of an object that Postgres accepts. It never costs the event its place. */
export function detailJson(detail: unknown): string | null {
  if (detail === undefined || detail === null) return null;
  const fields = typeof detail === "object" && !Array.isArray(detail) ? detail : { value: detail };
  const cleaned = cleanFields(fields, 1);
  const json = JSON.stringify(cleaned);
  if (json.length <= MAX_JSON_LENGTH) return json;

  const small = Object.entries(cleaned)
    .filter((field) => JSON.stringify(field).length < MAX_JSON_LENGTH / MAX_KEPT_FIELDS)
    .slice(0, MAX_KEPT_FIELDS - 1);
  return JSON.stringify({ ...Object.fromEntries(small), truncated: true });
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
