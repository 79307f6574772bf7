import type { Severity } from "@/lib/events/types";
import { REDACTED, redactText } from "@/lib/text/redact";
import type { RecordFormat, RawEvent } from "../raw-event";
import { redactArgumentText } from "../scrub";
import { wordsOf } from "../targets";
import { timeOf } from "../times";
import {
  choiceOf,
  fieldsOf,
  optionalString,
  pidOf,
  requiredString,
  stringOf,
  without,
  type Fields,
} from "../values";
import { actionsOf, programOf, valueOf } from "./falco-actions";

const PRIORITIES = new Map<string, Severity>([
  ["emergency", "critical"],
  ["alert", "critical"],
  ["critical", "critical"],
  ["error", "high"],
  ["warning", "medium"],
  ["notice", "low"],
  ["informational", "info"],
  ["info", "info"],
  ["debug", "info"],
]);

/** Each secret costs a pass over `output`, so beyond these all of it is hidden. */
const MAX_SECRET_FIELDS = 32;
const MAX_OUTPUT_LENGTH = 2 ** 20;

/** A command's secrets show only beside its program's name, so each is redacted alone and put back in `output`. */
function withoutSecrets(given: Fields, output: string | undefined): { fields: Fields; output?: string } {
  const fields = { ...given };
  let secrets = 0;
  for (const [key, value] of Object.entries(given)) {
    if (typeof value !== "string" || !/^proc\.(\w?cmdline|exeline|args)/.test(key)) continue;
    const redacted =
      key === "proc.args" ? redactArgumentText(valueOf(given["proc.name"]), value) : redactText(value);
    if (redacted === value) continue;
    fields[key] = redacted;
    if (!output) continue;
    const isTooMuch = ++secrets > MAX_SECRET_FIELDS || output.length > MAX_OUTPUT_LENGTH;
    output = isTooMuch ? REDACTED : output.split(value).join(redacted);
  }
  return { fields, output };
}

function read(record: Fields): RawEvent[] {
  const rule = requiredString(record, "rule");
  const severity = choiceOf(record, "priority", PRIORITIES);
  // `evt.time` repeats `time`, and has more digits than a JSON parser keeps.
  const given = without(fieldsOf(record.output_fields), "evt.time");
  const { fields, output } = withoutSecrets(given, optionalString(record, "output"));
  const command = valueOf(fields["proc.cmdline"]);
  return actionsOf(fields, rule).map((action) => ({
    ...action,
    ts: timeOf(record, "time"),
    severity,
    // An alert is Falco's decision, but Falco only watches.
    allowed: severity === "info",
    rule,
    pid: pidOf(fields["proc.pid"]),
    detail: {
      program: programOf(fields),
      argv: command ? wordsOf(command) : undefined,
      syscall: valueOf(fields["evt.type"]),
      message: `Falco reported: ${rule}`,
      ...action.detail,
    },
    record: { ...without(record, "time"), output, output_fields: fields },
    host: stringOf(record.hostname),
  }));
}

export const falco: RecordFormat = {
  recognises: (record) => "rule" in record && "priority" in record,
  open: (sink) => (record) => read(record).forEach((rawEvent) => sink.rawEvent(rawEvent)),
};
