import { EVENT_KINDS, SEVERITIES } from "@/lib/events/types";
import type { RecordFormat, RawEvent } from "../raw-event";
import { timeOf } from "../times";
import {
  choiceOf,
  integerOf,
  isFields,
  optionalFlag,
  optionalString,
  pidOf,
  requiredString,
  stringOf,
  without,
  wordOf,
  wrongField,
  type Fields,
} from "../values";

const SEVERITY_CHOICES = new Map(SEVERITIES.map((severity) => [severity as string, severity]));
const OWN_FIELDS = ["seq", "ts", "path_or_addr", "severity", "allowed", "blocked", "count", "pid", "rule"];

function read(record: Fields): RawEvent {
  const word = wordOf(requiredString(record, "kind"));
  const kind = EVENT_KINDS.find((known) => known === word);
  const count = integerOf(record.count ?? 1);
  if (count === undefined || count < 1) throw wrongField("count", "a whole number from 1", record.count);
  const detail = record.raw_detail ?? {};
  const others = without(record, ...OWN_FIELDS, "raw_detail", ...(kind ? ["kind"] : []));
  const hasOthers = Object.keys(others).length > 0;
  return {
    kind: kind ?? "other",
    target: requiredString(record, "path_or_addr"),
    ts: timeOf(record, "ts"),
    severity: record.severity ? choiceOf(record, "severity", SEVERITY_CHOICES) : undefined,
    allowed: optionalFlag(record, "allowed"),
    blocked: optionalFlag(record, "blocked"),
    rule: optionalString(record, "rule"),
    count,
    pid: pidOf(record.pid),
    detail: isFields(detail) ? detail : { value: detail },
    record: hasOthers ? others : undefined,
    host: stringOf(record.host),
    run: stringOf(record.run_id),
    position: integerOf(record.id),
  };
}

/** An audit log, several joined end to end, or an export. */
export const jsonl: RecordFormat = {
  recognises: (record) => "path_or_addr" in record,
  open(sink) {
    let logStartedAt: string | undefined;
    return (record) => {
      const rawEvent = read(record);
      if (integerOf(record.seq) === 1 && rawEvent.target === "isolation") logStartedAt = rawEvent.ts;
      sink.rawEvent({ ...rawEvent, run: rawEvent.run ?? logStartedAt });
    };
  },
};
