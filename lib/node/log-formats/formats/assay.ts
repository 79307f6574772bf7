import { BadRecord } from "../error";
import type { Action, LineOf, RecordFormat, RawEvent, RawEventSink } from "../raw-event";
import { isRouteProbe, networkTarget } from "../targets";
import { timeOf } from "../times";
import {
  fieldsOf,
  integerOf,
  isFields,
  listOf,
  optionalString,
  pidOf,
  quoted,
  requiredString,
  stringOf,
  without,
  wordOf,
  wrongField,
  type Fields,
} from "../values";

const NO_SUCH_FILE = -2;
/** A profile is read in one go, during which a console does nothing else. */
const MAX_ENTRIES = 50_000;
/** Profiles that must hash the same on every run hold zeros or small numbers in place of times. */
const EARLIEST_REAL_TIME = "2000";

const SECTIONS: Record<string, (name: string) => Action> = {
  // A profile does not say whether a file was read or written.
  files: (target) => ({ kind: "fs_read", target, detail: { op: "access" } }),
  network: (name) => ({ kind: "net_connect", target: networkTarget(name), isRouteProbe: isRouteProbe(name) }),
  processes: (target) => ({ kind: "process_exec", target }),
};

const isKernelLine = (record: Fields): boolean =>
  /^assay\./.test(wordOf(record.schema) ?? "") && "kind" in record;
const isHealth = (record: Fields): boolean =>
  /^assay\.runner\.observation_health\./.test(wordOf(record.schema) ?? "");
const isProfile = (record: Fields): boolean =>
  "entries" in record && !Array.isArray(record.entries) && ("run_ids" in record || "created_at" in record);

function openOf(record: Fields, target: string): Action {
  const flags = listOf(record.operation_flags).map(wordOf);
  const mode = wordOf(record.access_mode);
  const exists = integerOf(record.return_value) === NO_SUCH_FILE ? false : undefined;
  if (mode?.includes("write") || flags.includes("create") || flags.includes("truncate"))
    return { kind: "fs_write", target, detail: { exists } };
  return { kind: "fs_read", target, detail: { exists, op: mode === "read" ? "read" : "access" } };
}

function kernelActionOf(record: Fields, kind: string): Action {
  const target = optionalString(record, "value") ?? "";
  if (/^(open(at2?)?|file_blocked)$/.test(kind)) return openOf(record, target);
  if (/^connect(_blocked)?$/.test(kind))
    return { kind: "net_connect", target, isRouteProbe: isRouteProbe(target) };
  if (/^send(to|msg)$/.test(kind)) return { kind: "net_connect", target };
  if (kind === "exec") return { kind: "process_exec", target };
  return { kind: "other", target: target ? `${kind} ${target}` : kind };
}

function readKernelLine(record: Fields): RawEvent {
  const kind = requiredString(record, "kind").trim().toLowerCase();
  const action = kernelActionOf(record, kind);
  return {
    ...action,
    // A call that merely failed was not stopped by a sandbox.
    blocked: kind === "file_blocked" || kind === "connect_blocked",
    pid: pidOf(record.pid),
    detail: { ...action.detail },
    record,
    run: stringOf(record.run_id),
  };
}

/** A capture with gaps must not pass for a quiet run. */
function readHealth(record: Fields, sink: RawEventSink): void {
  const layer = wordOf(record.kernel_layer) ?? "unknown";
  const drops = integerOf(record.ringbuf_drops) ?? 0;
  if (layer === "complete" && drops === 0) return;
  sink.rawEvent({
    kind: "degradation",
    target: "kernel_layer",
    severity: "low",
    detail: {
      message: `Assay did not see everything. Its kernel layer: ${layer}. Events dropped: ${drops}.`,
    },
    record,
    run: stringOf(record.run_id),
  });
}

function realTimeOf(record: Fields, key: string): string | undefined {
  const time = timeOf(record, key);
  return time !== undefined && time >= EARLIEST_REAL_TIME ? time : undefined;
}

function readEntry(
  action: Action,
  entry: unknown,
  profile: Fields | undefined,
  createdAt: string | undefined,
): RawEvent {
  if (!isFields(entry)) throw new BadRecord("It must be a map with first_seen and hits_total.");
  const hits = integerOf(entry.hits_total ?? 1);
  if (hits === undefined || hits < 0) throw wrongField("hits_total", "a whole number", entry.hits_total);
  const seenAt = realTimeOf(entry, "first_seen");
  return {
    ...action,
    ts: seenAt ?? createdAt,
    count: Math.max(hits, 1),
    detail: { ...action.detail, time_source: !seenAt && createdAt ? "profile" : undefined },
    record: { ...entry, profile },
  };
}

function readProfile(record: Fields, lineOf: LineOf, sink: RawEventSink): void {
  if (!isFields(record.entries ?? {})) throw wrongField("entries", "a map", record.entries);
  const sections = fieldsOf(record.entries);
  const createdAt = realTimeOf(record, "created_at");
  const degradations = listOf(record.sandbox_degradations);
  const sizes = Object.values(sections).map((entries) => Object.keys(fieldsOf(entries)).length + 1);
  if (sizes.reduce((sum, size) => sum + size, degradations.length) > MAX_ENTRIES)
    throw new BadRecord(`A profile can have ${MAX_ENTRIES} entries at most.`);
  // What the profile says of itself goes with its first entry.
  let profile: Fields | undefined = without(record, "entries", "sandbox_degradations", "created_at");

  for (const [section, entries] of Object.entries(sections).sort(byName)) {
    if (!isFields(entries ?? {})) sink.bad(lineOf("entries", section), `${quoted(section)} must be a map.`);
    const actionOf = Object.hasOwn(SECTIONS, section) ? SECTIONS[section] : undefined;
    for (const [name, entry] of Object.entries(fieldsOf(entries)).sort(byName)) {
      const action = actionOf?.(name) ?? { kind: "other", target: `${section} ${name}` };
      try {
        sink.rawEvent(readEntry(action, entry, profile, createdAt));
        profile = undefined;
      } catch (error) {
        if (!(error instanceof BadRecord)) throw error;
        sink.bad(lineOf("entries", section, name), `Entry ${quoted(name)}: ${error.message}`);
      }
    }
  }
  for (const degradation of degradations) {
    const fields = isFields(degradation) ? degradation : { reason_code: degradation };
    sink.rawEvent({
      kind: "degradation",
      target: stringOf(fields.reason_code) ?? "unspecified",
      ts: createdAt,
      severity: "low",
      detail: { message: stringOf(fields.detail), time_source: createdAt && "profile" },
      record: fields,
    });
  }
  sink.unobserved(Object.keys(SECTIONS).filter((name) => Object.keys(fieldsOf(sections[name])).length === 0));
}

/** A map has no order, so one profile is one import however its keys were saved. */
const byName = ([one]: [string, unknown], [other]: [string, unknown]): number => (one < other ? -1 : 1);

/** An evidence profile, or the runner's kernel lines and its report on their health. */
export const assay: RecordFormat = {
  recognises: (record) => isKernelLine(record) || isHealth(record) || isProfile(record),
  open: (sink) => (record, lineOf) => {
    if (isKernelLine(record)) sink.rawEvent(readKernelLine(record));
    else if (isHealth(record)) readHealth(record, sink);
    else readProfile(record, lineOf, sink);
  },
};
