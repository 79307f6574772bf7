import { REDACTED, redactArguments, redactText } from "@/lib/text/redact";
import { isSecretName, SECRET_WORD_HINT } from "@/lib/text/secret-names";
import { isFields, stringOf, type Fields } from "./values";

const MAX_TEXT_LENGTH = 32_768;
const MAX_KEY_LENGTH = 256;
/** In characters. The console keeps twice as much, which leaves room for escapes. */
const MAX_DETAIL_SIZE = 128 * 1024;
const SIZE_OF_A_VALUE = 8;
const MAX_DEPTH = 24;
const LEFT_OUT = "(left out: too large)";

const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;
const namesSecret = (name: string): boolean =>
  SECRET_WORD_HINT.test(name) && (isSecretName(name) || /authorization$/i.test(name));
/** It may be in a list, as headers are, or boxed. Other objects, such as a process's credentials, hold no secret. */
const isPlainValue = (value: unknown): boolean =>
  [isFields(value) ? (value.value ?? value.Value) : value]
    .flat()
    .some((item) => typeof item === "string" || typeof item === "number");
/** Some sources name a target as a URL with no scheme. */
const BARE_CREDENTIALS = /^[^\s/:@]+:[^\s/]+(?=@[\w.-]+(?::\d+)?(?:[/?]|$))/;

/** Redacts, and only then shortens: a secret that was cut in two might not be recognised. */
export function scrubText(text: string, length = MAX_TEXT_LENGTH): string {
  return clip(redactText(text).replace(BARE_CREDENTIALS, REDACTED), length);
}

/** Some options are secret only for certain programs, such as the `-p` of `mysql`. */
export function redactArgumentText(program: string | undefined, text: string): string {
  const name = /[\w.-]*$/.exec(program?.slice(-MAX_KEY_LENGTH) ?? "")?.[0];
  const redacted = redactText(`${name} ${text}`);
  return redacted.slice(redacted.indexOf(" ") + 1);
}

/** A copy with no secret at any depth, and of bounded size. Keys are sorted, so equal records give equal text. */
export function scrub(fields: Fields): Fields {
  let room = MAX_DETAIL_SIZE;

  function copy(value: unknown, depth: number): unknown {
    room -= SIZE_OF_A_VALUE;
    if (typeof value === "string") {
      const text = scrubText(value);
      room -= text.length;
      return text;
    }
    if (typeof value !== "object" || value === null) return value;
    if (depth > MAX_DEPTH) return LEFT_OUT;
    return isFields(value) ? copyFields(value, depth + 1) : copyList(value as unknown[], depth + 1);
  }

  function copyList(list: unknown[], depth: number): unknown[] {
    const kept = [];
    for (const item of list.every((word) => typeof word === "string") ? redactArguments(list) : list) {
      if (room < 0) return [...kept, LEFT_OUT];
      kept.push(copy(item, depth));
    }
    return kept;
  }

  function copyFields(given: Fields, depth: number): Fields {
    // An environment is often a list of pairs.
    const isSecretPair = namesSecret(stringOf(given.Key ?? given.key ?? given.Name ?? given.name) ?? "");
    const kept: [string, unknown][] = [];
    for (const key of Object.keys(given).sort()) {
      const value = given[key];
      if (value === undefined) continue;
      if (room < 0) return { ...Object.fromEntries(kept), truncated: true };
      const isSecret = (namesSecret(key) || (isSecretPair && /^value$/i.test(key))) && isPlainValue(value);
      room -= Math.min(key.length, MAX_KEY_LENGTH);
      kept.push([scrubText(key, MAX_KEY_LENGTH), copy(isSecret ? REDACTED : value, depth)]);
    }
    return Object.fromEntries(kept);
  }

  return copyFields(fields, 0);
}
