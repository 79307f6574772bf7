import { isImported } from "@/lib/events/imported";
import { isContaining } from "@/lib/events/isolation-levels";
import type { CoveredRun } from "./covered-runs";

/** What a run did towards one target outside itself, without being stopped. */
export interface Contact {
  kind: "net_connect" | "dns_query" | "net_listen";
  target: string;
  attempts: number;
  /** Connections whose bytes were counted. */
  metered: number;
  /** Connections that are known never to have opened. */
  failed: number;
  bytesSent: number;
  bytesReceived: number;
}

/** A reason why the record of a run may not show everything that left it. */
export type Gap =
  | "unfinished"
  | "events_missing"
  | "length_unknown"
  | "collector_failed"
  | "degraded"
  | "dry_run"
  | "not_isolated"
  | "imported";

export interface RunFindings {
  run: CoveredRun;
  contacts: Contact[];
  /** Attempts that were against policy and went ahead. */
  unblocked: number;
  degraded: boolean;
}

export interface Exposure {
  /** `none` only when the record is whole and shows no way out. */
  answer: "none" | "unknown" | "possible";
  /** The most bytes sent first. */
  contacts: Contact[];
  unblocked: number;
  gaps: Gap[];
}

function gapsOf({ run, degraded }: RunFindings): Gap[] {
  const finished = run.finishedAt !== null;
  const imported = isImported(run);
  const holds: Record<Gap, boolean> = {
    unfinished: !finished,
    events_missing: run.eventCount < (run.lastSeq ?? 0),
    length_unknown: finished && run.lastSeq === null,
    collector_failed: run.outcome === "failed",
    degraded,
    dry_run: run.mode === "dry-run" && !imported,
    imported,
    // A refused run never started its job.
    not_isolated:
      run.mode === "enforce" && !imported && run.outcome !== "refused" && !isContaining(run.isolation),
  };
  return (Object.keys(holds) as Gap[]).filter((gap) => holds[gap]);
}

const TOTALS = ["attempts", "metered", "failed", "bytesSent", "bytesReceived"] as const;
const KIND_ORDER = ["net_connect", "net_listen", "dns_query"];

function merge(contacts: Contact[]): Contact[] {
  const merged = new Map<string, Contact>();
  for (const contact of contacts) {
    const key = `${contact.kind} ${contact.target}`;
    const known = merged.get(key);
    if (known) for (const total of TOTALS) known[total] += contact[total];
    else merged.set(key, { ...contact });
  }
  return [...merged.values()].sort(
    (a, b) =>
      KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) ||
      b.bytesSent - a.bytesSent ||
      a.target.localeCompare(b.target),
  );
}

/** Whether anything got out of a task's runs. */
export function exposureOf(findings: RunFindings[]): Exposure {
  const contacts = merge(findings.flatMap((found) => found.contacts));
  const unblocked = findings.reduce((sum, found) => sum + found.unblocked, 0);
  const gaps = [...new Set(findings.flatMap(gapsOf))];
  const hadWayOut = contacts.length > 0 || unblocked > 0;
  return { answer: hadWayOut ? "possible" : gaps.length > 0 ? "unknown" : "none", contacts, unblocked, gaps };
}
