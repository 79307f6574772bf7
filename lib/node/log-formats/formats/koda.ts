import type { EventKind } from "@/lib/events/types";
import { redactText } from "@/lib/text/redact";
import { oneEach, type RawEvent } from "../raw-event";
import { networkTarget, wordsOf } from "../targets";
import { timeOf } from "../times";
import { optionalString, requiredString, without, wordOf, type Fields } from "../values";

const KINDS = new Map<string | undefined, EventKind>([
  ["file_read", "fs_read"],
  ["file_write", "fs_write"],
  ["network_outbound", "net_connect"],
  ["process_exec", "process_exec"],
]);

function read(record: Fields): RawEvent {
  const kind = KINDS.get(wordOf(requiredString(record, "kind"))) ?? "other";
  const target = optionalString(record, "target") ?? "";
  const command = optionalString(record, "command");
  return {
    kind,
    target: kind === "net_connect" ? networkTarget(target) : target,
    ts: timeOf(record, "at"),
    allowed: false,
    blocked: true,
    detail: { argv: command ? wordsOf(redactText(command)) : undefined },
    record: without(record, "at"),
  };
}

export const koda = oneEach(
  (record) => "kind" in record && ("at" in record || ("target" in record && "command" in record)),
  read,
);
