import type { Observation } from "@/lib/events/types";
import { REDACTED, redactArguments, redactText } from "@/lib/text/redact";
import { spellRawBytes } from "../linux/byte-strings";

const MAX_ARGUMENT_LENGTH = 4096;
const MAX_COMMAND_LENGTH = 16_384;

const knownSecrets: string[] = [];

/** For a secret that no pattern might recognise. A collector process handles only one run. */
export function keepOutOfRecords(value: string): void {
  knownSecrets.push(value);
}

function spell(text: string): string {
  for (const value of knownSecrets) text = text.replaceAll(value, REDACTED);
  return spellRawBytes(text);
}

/** Redacts, and only then shortens: a secret that was cut in two might not be recognised. */
export function sanitiseCommand(argv: readonly string[]): string[] {
  const kept: string[] = [];
  let length = 0;
  for (const argument of redactArguments(argv.map(spell))) {
    if (length > MAX_COMMAND_LENGTH) return [...kept, `… ${argv.length - kept.length} more`];
    const shown =
      argument.length > MAX_ARGUMENT_LENGTH ? `${argument.slice(0, MAX_ARGUMENT_LENGTH)}…` : argument;
    kept.push(shown);
    length += shown.length + 16;
  }
  return kept;
}

export function sanitiseText(text: string): string {
  return redactText(spell(text));
}

/** The event as it may leave the collector: valid Unicode, with no secret in it. */
export function sanitise(event: Observation): Observation {
  const detail = event.raw_detail && { ...event.raw_detail };
  for (const key in detail) {
    const value = detail[key];
    if (typeof value === "string" && key !== "syscall" && key !== "op") detail[key] = sanitiseText(value);
  }
  if (detail?.argv) detail.argv = sanitiseCommand(detail.argv);
  return { ...event, path_or_addr: sanitiseText(event.path_or_addr), raw_detail: detail };
}
