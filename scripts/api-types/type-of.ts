import type { JsonSchema } from "@/lib/console/http/openapi/types";

/** The names of types, by their text, so that a shape which many routes share is written once. */
export type Names = Map<string, string>;

const union = (types: string[]): string => [...new Set(types)].join(" | ");

function objectType(
  { properties = {}, required = [], additionalProperties }: JsonSchema,
  names: Names,
): string {
  const members = Object.entries(properties).map(
    ([name, member]) =>
      `${JSON.stringify(name)}${required.includes(name) ? "" : "?"}: ${typeOf(member, names)};`,
  );
  if (members.length === 0) return `Record<string, ${typeOf(additionalProperties ?? true, names)}>`;
  return `{ ${members.join(" ")}${additionalProperties ? " [key: string]: unknown;" : ""} }`;
}

function spell(schema: JsonSchema, names: Names): string {
  const choices = schema.anyOf ?? schema.oneOf;
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (values) return union(values.map((value) => JSON.stringify(value)));
  if (choices) return union(choices.map((choice) => typeOf(choice, names)));
  if (schema.allOf) return schema.allOf.map((part) => `(${typeOf(part, names)})`).join(" & ");
  if (Array.isArray(schema.type)) return union(schema.type.map((type) => spell({ ...schema, type }, names)));
  if (schema.type === "object") return objectType(schema, names);
  if (schema.prefixItems) return `[${schema.prefixItems.map((item) => typeOf(item, names)).join(", ")}]`;
  if (schema.type === "array")
    return `(${union([schema.items ?? true].flat().map((item) => typeOf(item, names)))})[]`;
  // What is left has no type, or refers to itself.
  return schema.type === "integer" ? "number" : (schema.type ?? "unknown");
}

/** A JSON Schema as zod writes them, in TypeScript. */
export function typeOf(schema: JsonSchema | boolean, names: Names): string {
  if (typeof schema === "boolean") return "unknown";
  const text = spell(schema, names);
  return names.get(text) ?? text;
}
