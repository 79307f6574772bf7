import * as z from "zod/mini";
import { KEY_DESCRIPTIONS } from "./key-descriptions";
import { policySchema } from "./schema";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Describes each key, and accepts what people write for it: nothing, or one value for a list. */
function asWritten(clean: JsonSchema, path: string[]): JsonSchema {
  const described = { ...clean, description: KEY_DESCRIPTIONS[path.join(".")] };
  if (clean.properties) {
    const properties = Object.entries(clean.properties).map(([key, child]) => [
      key,
      asWritten(child as JsonSchema, [...path, key]),
    ]);
    described.properties = Object.fromEntries(properties);
  }
  const items = clean.items as JsonSchema | undefined;
  if (items?.properties) described.items = asWritten(items, path);
  if (path.length === 0 || path[0] === "version") return described;
  const { description, ...shape } = described;
  const oneValue = clean.type === "array" ? [described.items as JsonSchema] : [];
  return { description, anyOf: [shape, ...oneValue, { type: "null" }] };
}

// Draft 7 is the newest that every YAML editor reads.
const cleanSchema = (): JsonSchema => z.toJSONSchema(policySchema, { target: "draft-7" });

export function policyJsonSchema(): JsonSchema {
  return {
    ...asWritten(cleanSchema(), []),
    title: "Sandbox Audit policy",
    description: "What a job may read, write, run and connect to, and how bad a denied attempt is.",
  };
}

export interface KeyHelp {
  name: string;
  description: string;
  holds: "keys" | "list" | "value";
  /** Its possible values, where they are few. */
  choices: string[];
  keys: KeyHelp[];
}

function helpFor(schema: JsonSchema, above: string[]): KeyHelp[] {
  return Object.entries((schema.properties ?? {}) as Record<string, JsonSchema>).map(([name, child]) => {
    const path = [...above, name];
    const choices = child.type === "boolean" ? [true, false] : (child.enum ?? [child.const ?? []].flat());
    return {
      name,
      description: KEY_DESCRIPTIONS[path.join(".")] ?? "",
      holds: child.type === "object" ? "keys" : child.type === "array" ? "list" : "value",
      choices: choices.map(String),
      keys: helpFor((child.items as JsonSchema | undefined) ?? child, path),
    };
  });
}

/** The same schema, as a tree for completion. */
export function policyKeyHelp(): KeyHelp[] {
  return helpFor(cleanSchema(), []);
}
