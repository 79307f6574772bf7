import type { JsonSchema } from "@/lib/console/http/openapi/types";

export interface Field {
  name: string;
  type: string;
  required: boolean;
  /** Its values, bounds, default and description. */
  notes: string[];
  fields: Field[];
}

const asSchema = (schema: unknown): JsonSchema => (typeof schema === "object" ? { ...schema } : {});

function alternativesOf(schema: JsonSchema): JsonSchema[] {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(alternativesOf) ?? [schema];
}

function typeOf(schema: JsonSchema): string {
  const types = alternativesOf(schema).flatMap(
    ({ type, format, items, additionalProperties, properties }) => {
      if (type === "array") return items ? `list of ${typeOf(asSchema(items))}` : "list";
      if (type === "object" && additionalProperties && !properties)
        return `map of ${typeOf(asSchema(additionalProperties))}`;
      return format ?? type ?? "any";
    },
  );
  return [...new Set(types)].join(" or ");
}

function range(least: number | undefined, most: number | undefined, unit = ""): string | undefined {
  const [from, to] = [least, most].map((bound) => bound?.toLocaleString("en"));
  if (to === undefined) return from && `At least ${from}${unit}`;
  return from === undefined ? `At most ${to}${unit}` : `${from} to ${to}${unit}`;
}

function notesOf(schema: JsonSchema): string[] {
  const notes = [schema, ...alternativesOf(schema)].flatMap((one) => [
    one.description,
    (one.enum ?? asSchema(one.items).enum)?.join(" · "),
    "const" in one ? JSON.stringify(one.const) : undefined,
    one.maximum === 2 ** 31 - 1 ? undefined : range(one.minimum, one.maximum),
    range(one.minLength, one.maxLength, " characters"),
    range(one.minItems, one.maxItems, " items"),
    "default" in one ? `Default: ${JSON.stringify(one.default)}` : undefined,
  ]);
  return [...new Set(notes.filter((note) => note !== undefined))];
}

export function describeField(name: string, schema: JsonSchema, required: boolean): Field {
  return { name, type: typeOf(schema), required, notes: notesOf(schema), fields: fieldsOf(schema) };
}

/** The fields of an object, or of the objects in a list or a map. A reference back to itself ends the walk. */
export function fieldsOf(schema: JsonSchema): Field[] {
  const alternatives = alternativesOf(schema).filter(({ type }) => type !== "null");
  const fields = alternatives.flatMap(({ properties, required = [], items, additionalProperties, allOf }) => {
    if (allOf) return allOf.flatMap(fieldsOf);
    const inner = items ?? additionalProperties;
    if (!properties) return inner ? fieldsOf(asSchema(inner)) : [];
    return Object.entries(properties).map(([name, field]) =>
      describeField(name, asSchema(field), required.includes(name)),
    );
  });
  return fields.filter(({ name }, index) => fields.findIndex((other) => other.name === name) === index);
}
