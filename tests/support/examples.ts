/** A value that fits a JSON Schema. `known` gives the values of fields by name, and `text` those of other strings. */
export function exampleOf(schema: any, known: Record<string, unknown>, text = "x", name = ""): unknown {
  if (name in known) return known[name];
  const {
    anyOf,
    oneOf,
    type,
    format,
    properties = {},
    items = {},
    additionalProperties,
    minimum = 1,
  } = schema;
  if (anyOf ?? oneOf) return exampleOf((anyOf ?? oneOf)[0], known, text);
  if (schema.enum ?? schema.const) return schema.const ?? schema.enum[0];
  switch ([type].flat()[0]) {
    case "object":
      if (additionalProperties) return { [text]: exampleOf(additionalProperties, known, text) };
      return Object.fromEntries(
        Object.entries(properties).map(([key, field]) => [key, exampleOf(field, known, text, key)]),
      );
    case "array":
      return [exampleOf(items, known, text)];
    case "integer":
    case "number":
      return Math.max(1, minimum);
    case "boolean":
      return false;
    default:
      if (format === "date-time") return new Date(Date.now() + 86_400_000).toISOString();
      return format === "uuid" ? crypto.randomUUID() : text;
  }
}

/** Copies of `value`, each with one leaf replaced by one of `replacementsOf(leaf)`. */
export function mutationsOf(value: any, replacementsOf: (leaf: unknown) => unknown[]): any[] {
  if (typeof value !== "object" || value === null) return replacementsOf(value);
  return Object.keys(value).flatMap((key) =>
    mutationsOf(value[key], replacementsOf).map((changed) =>
      Object.assign(structuredClone(value), { [key]: changed }),
    ),
  );
}
