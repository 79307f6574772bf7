import type { Severity } from "@/lib/events/types";
import { REDACTED, redactText } from "@/lib/text/redact";
import { writeOpOf } from "../file-calls";
import { redactArgumentText } from "../scrub";
import { oneEach, type Action, type Sighting } from "../sighting";
import { endpoint, wordsOf } from "../targets";
import { timeOf } from "../times";
import {
  choiceOf,
  fieldsOf,
  integerOf,
  optionalString,
  pidOf,
  requiredString,
  stringOf,
  without,
  type Fields,
} from "../values";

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

const valueOf = (value: unknown): string | undefined => (value === "<NA>" ? undefined : stringOf(value));

/** A connection's name is `client:port->server:port`, with no brackets round an IPv6 address. */
function serverOf(fields: Fields): string | undefined {
  const named = valueOf(fields["fd.name"])?.split("->").at(-1);
  const [, host = valueOf(fields["fd.sip"]), port] = /^(.+):(\d+)$/.exec(named ?? "") ?? [];
  return host ? endpoint(host, port ?? integerOf(fields["fd.sport"])) : named;
}

function actionOf(fields: Fields, rule: string): Action {
  const call = valueOf(fields["evt.type"]) ?? valueOf(fields["syscall.type"]) ?? "";
  const name = valueOf(fields["fd.name"]) ?? valueOf(fields["fs.path.name"]);
  const program = valueOf(fields["proc.exepath"]) ?? valueOf(fields["proc.name"]);
  if (/^execve(at)?$/.test(call) && program)
    return { kind: "process_exec", target: program, detail: { ppid: pidOf(fields["proc.ppid"]) } };

  const connects = call === "" ? /^[^/].*->/.test(name ?? "") : /^(connect|sendto|sendm?msg)$/.test(call);
  const server = connects || call === "listen" ? serverOf(fields) : undefined;
  if (server) return { kind: connects ? "net_connect" : "net_listen", target: server };

  if (!name?.startsWith("/")) return { kind: "other", target: name ?? rule };
  const flags = valueOf(fields["evt.arg.flags"]) ?? "";
  const opensToWrite = fields["evt.is_open_write"] === true || /O_(WRONLY|RDWR|CREAT|TRUNC)/.test(flags);
  const op = writeOpOf(call) ?? (opensToWrite ? "write" : undefined);
  if (op) return { kind: "fs_write", target: name, detail: { op } };
  // Most rules print neither the flags nor the direction of an open.
  const reads = fields["evt.is_open_read"] === true || flags.includes("O_RDONLY") || call.includes("read");
  return { kind: "fs_read", target: name, detail: { op: reads ? "read" : "access" } };
}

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

function read(record: Fields): Sighting {
  const rule = requiredString(record, "rule");
  const severity = choiceOf(record, "priority", PRIORITIES);
  // `evt.time` repeats `time`, and has more digits than a JSON parser keeps.
  const given = without(fieldsOf(record.output_fields), "evt.time");
  const { fields, output } = withoutSecrets(given, optionalString(record, "output"));
  const action = actionOf(fields, rule);
  const command = valueOf(fields["proc.cmdline"]);
  return {
    ...action,
    ts: timeOf(record, "time"),
    severity,
    // An alert is Falco's verdict, but Falco only watches.
    allowed: severity === "info",
    rule,
    pid: pidOf(fields["proc.pid"]),
    detail: {
      ...action.detail,
      program: valueOf(fields["proc.exepath"]) ?? valueOf(fields["proc.name"]),
      argv: command ? wordsOf(command) : undefined,
      syscall: valueOf(fields["evt.type"]),
      message: `Falco reported: ${rule}`,
    },
    record: { ...without(record, "time"), output, output_fields: fields },
    host: stringOf(record.hostname),
  };
}

export const falco = oneEach((record) => "rule" in record && "priority" in record, read);
