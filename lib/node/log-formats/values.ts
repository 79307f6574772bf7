import { redactText } from "@/lib/text/redact";
import { BadRecord } from "./error";

/** An object from another tool, of which nothing is known yet. */
export type Fields = Record<string, unknown>;

const MAX_PID = 2 ** 31 - 1;
const QUOTED_LENGTH = 60;

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const fieldsOf = (value: unknown): Fields => (isFields(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export function stringOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** A keyword, whatever its case. */
export const wordOf = (value: unknown): string | undefined => stringOf(value)?.trim().toLowerCase();

/** Protobuf's JSON writes large numbers as strings. */
export function integerOf(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && Number.isSafeInteger(number) ? number : undefined;
}

export function pidOf(value: unknown): number | undefined {
  const pid = integerOf(value);
  return pid !== undefined && pid >= 0 && pid <= MAX_PID ? pid : undefined;
}

/** A wrong value, fit for a message. */
export function quoted(value: unknown): string {
  const text = typeof value === "object" ? "a list or an object" : JSON.stringify(redactText(String(value)));
  return text.length > QUOTED_LENGTH ? `${text.slice(0, QUOTED_LENGTH)}…` : text;
}

export function wrongField(key: string, expected: string, value: unknown): BadRecord {
  const found = value === undefined || value === null ? "but it is missing" : `not ${quoted(value)}`;
  return new BadRecord(`"${key}" must be ${expected}, ${found}.`);
}

/** Undefined when the field is absent or null. */
export function optionalString(record: Fields, key: string): string | undefined {
  const value = record[key] ?? undefined;
  if (value === undefined || typeof value === "string") return value;
  throw wrongField(key, "text", value);
}

export function requiredString(record: Fields, key: string): string {
  const value = optionalString(record, key);
  if (value === undefined) throw wrongField(key, "text", value);
  return value;
}

export function optionalFlag(record: Fields, key: string): boolean | undefined {
  const value = record[key] ?? undefined;
  if (value === undefined || typeof value === "boolean") return value;
  const word = wordOf(value);
  if (word === "true" || word === "false") return word === "true";
  throw wrongField(key, "true or false", value);
}

export function choiceOf<Value>(record: Fields, key: string, choices: ReadonlyMap<string, Value>): Value {
  const chosen = choices.get(wordOf(record[key]) ?? "");
  if (chosen === undefined) throw wrongField(key, `one of ${[...choices.keys()].join(", ")}`, record[key]);
  return chosen;
}

export function without(record: Fields, ...keys: string[]): Fields {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}
