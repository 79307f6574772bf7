import type { EventKind } from "../events/types";
import { LiveProcesses } from "../policy/recorded/live-processes";
import { detailCount, detailField } from "../policy/recorded/recorded";
import type { ObservedEvent } from "../policy/suggest/learn";
import type { Counters, ProfiledEvent } from "./profile";
import { TEMPORARY } from "./stable-names";

/** What judging an attempt again, or describing it, needs. */
const KEPT_DETAIL = [
  ...[
    "op",
    "exists",
    "foreign",
    "in_new_repository",
    "folded",
    "detected",
    "to",
    "from",
    "sampled",
    "sensed",
  ],
  ...["program", "requested", "error", "rule_entry", "intent", "depth", "children", "limit"],
  ...["protocol", "host", "address", "listener", "via", "own_name", "reverse", "search_stem"],
  ...["self_reported", "capability", "finding", "git_folder", "futile", "unseen"],
];
const WITH_MESSAGE: ReadonlySet<EventKind> = new Set(["degradation", "resource_limit", "finding"]);
const BYTE_COUNTS = ["bytes_sent", "bytes_received"] as const;
const ONLY_COUNTED: ReadonlySet<EventKind> = new Set(["process_spawn", "process_exit", "other"]);

/** In characters. Allowed file attempts give way first, so that a flood of them hides nothing else. */
const ROOM = { routine: 24_000_000, other: 32_000_000 };

/** A run's events without their repeats, in bounded memory. */
export class DistinctEvents {
  readonly counters: Counters = {
    attempts: 0,
    denied: 0,
    processes: 0,
    peak_depth: 0,
    peak_fanout: 0,
    bytes_sent: 0,
    bytes_received: 0,
  };
  /** Of what there was no room for. */
  readonly lostKinds = new Set<EventKind>();
  hasLostDenials = false;
  private readonly byKey = new Map<string, ProfiledEvent>();
  private readonly processes = new LiveProcesses();
  private size = 0;

  /** `temporaryFolder` is the job's own TMPDIR, where no allowed name matters. */
  constructor(private readonly temporaryFolder?: string) {}

  list(): ProfiledEvent[] {
    return [...this.byKey.values()];
  }

  /** In the order of `seq`. */
  add(event: ObservedEvent): void {
    const { kind, allowed, count = 1 } = event;
    this.tally(event, count);
    if (allowed && ONLY_COUNTED.has(kind)) return;

    const plain = this.plainOf(event);
    const key = JSON.stringify(plain);
    let kept = this.byKey.get(key);
    if (!kept) {
      const isRoutine = allowed && (kind === "fs_read" || kind === "fs_write");
      if (this.size + key.length > (isRoutine ? ROOM.routine : ROOM.other)) {
        this.lostKinds.add(kind);
        this.hasLostDenials ||= !allowed;
        return;
      }
      this.size += key.length;
      this.byKey.set(key, (kept = plain));
    }
    kept.count += count;
    for (const name of BYTE_COUNTS) {
      const bytes = detailCount(event, name);
      if (bytes !== undefined) kept.raw_detail[name] = (detailCount(kept, name) ?? 0) + bytes;
    }
  }

  private tally(event: ObservedEvent, count: number): void {
    const { counters } = this;
    if (!ONLY_COUNTED.has(event.kind) && !WITH_MESSAGE.has(event.kind)) counters.attempts += count;
    if (!event.allowed) counters.denied += count;
    for (const name of BYTE_COUNTS) counters[name] += detailCount(event, name) ?? 0;
    if (event.kind === "process_exec") counters.processes ||= 1;
    if (event.kind === "process_exit" && event.pid) this.processes.exited(event.pid);
    if (event.kind !== "process_spawn") return;
    counters.processes += count;
    for (const { kind, value } of this.processes.spawned(event)) {
      const peak = kind === "process_depth" ? "peak_depth" : "peak_fanout";
      counters[peak] = Math.max(counters[peak], value);
    }
  }

  private plainOf(event: ObservedEvent): ProfiledEvent {
    const { kind, path_or_addr: target, severity, allowed, blocked, rule } = event;
    const isOwnTemporary =
      allowed && this.temporaryFolder !== undefined && target.startsWith(`${this.temporaryFolder}/`);
    const keys = isOwnTemporary && kind !== "process_exec" ? ["op", "exists", "listener"] : KEPT_DETAIL;
    const raw_detail: Record<string, unknown> = {};
    for (const key of WITH_MESSAGE.has(kind) ? [...keys, "message"] : keys) {
      const value = detailField(event, key);
      if (typeof value === "string") raw_detail[key] = value.toWellFormed();
      else if (typeof value === "boolean" || Number.isFinite(value)) raw_detail[key] = value;
    }
    const path_or_addr = isOwnTemporary ? `${this.temporaryFolder}/${TEMPORARY}` : target.toWellFormed();
    return { kind, path_or_addr, severity, allowed, blocked, count: 0, rule: rule ?? undefined, raw_detail };
  }
}
