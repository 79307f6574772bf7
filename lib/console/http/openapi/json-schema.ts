import { z } from "zod";
import type { JsonSchema } from "./types";

/** Leaves out what is true but of no use to a client. */
function tidy({ jsonSchema }: { jsonSchema: JsonSchema }, io: "input" | "output"): void {
  if (jsonSchema.format === "date-time") delete jsonSchema.pattern;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  // A later release may add fields, and a generated client should not refuse them.
  if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
}

export function jsonSchemaOf(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const converted = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override: (node) => tidy(node, io),
  });
  const described: JsonSchema = { ...converted };
  delete described.$schema;
  return described;
}

/** Rewrites a schema's references to itself, so that they still resolve once it is embedded at `pointer`. */
export function placedAt(pointer: string, schema: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema), (key, value: unknown) =>
    key === "$ref" && typeof value === "string" ? value.replace("#", pointer) : value,
  ) as JsonSchema;
}
