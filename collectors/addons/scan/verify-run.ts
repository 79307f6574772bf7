import type { RunOptions } from "@/collectors/plan/options";
import { timestamp } from "@/collectors/recorder/deduplicator";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import type { RunLog } from "@/collectors/recorder/run-log";
import { sanitiseText } from "@/collectors/recorder/sanitise";
import type { AuditEvent, Observation } from "@/lib/events/types";
import { withoutTags } from "@/lib/events/violations";
import type { RunContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { noteSeverity, type Policy } from "@/lib/policy/resolve";
import { counted } from "@/lib/text/counted";
import { isError, placeOf, type ScanFinding } from "./finding";
import { loadScanner } from "./load";

const MAX_EVENTS = 200;
const MAX_NOTICES = 10;
const MAX_NAMED = 5;

/** What `--verify` found, before the run has a log. */
export interface Verified {
  gaps: Degradation[];
  /** Records and announces the findings. Gives the reason to refuse the run, if there is one. */
  report(log: RunLog, notice: (line: string) => void): { message: string; event?: AuditEvent } | undefined;
}

function listed(items: string[], separator: string): string {
  const more = items.length > MAX_NAMED ? [`${items.length - MAX_NAMED} more`] : [];
  return sanitiseText([...items.slice(0, MAX_NAMED), ...more].join(separator));
}

function eventOf(file: string, finding: ScanFinding, policy: Policy, enforcing: boolean): Observation {
  const { type, level, line, cell, reason, excerpt } = finding;
  return {
    ts: timestamp(),
    kind: "finding",
    path_or_addr: placeOf(file, finding),
    // Nothing was attempted and a scan can be wrong, so by default this quarantines nothing.
    severity: isError(finding) ? "medium" : noteSeverity(policy),
    allowed: !isError(finding),
    blocked: isError(finding) && enforcing,
    count: 1,
    rule: `scan.${type}`,
    raw_detail: { source: "scan", type, level, message: reason, excerpt, file, line, cell },
  };
}

export async function verifyRun(
  { command, mode }: RunOptions,
  policy: Policy,
  context: RunContext,
): Promise<Verified> {
  const { openScanner, verifyCommand } = loadScanner();
  const evaluator = new Evaluator(policy, context);
  const { scanned, gaps } = verifyCommand(command, {
    newScan: await openScanner({ policy: policy.scan, home: context.home, scratch: context.scratch }),
    mayRead: (path) => evaluator.judge({ kind: "fs_read", op: "read", path, exists: true }).allowed,
    folder: process.cwd(),
  });
  const events = scanned
    .flatMap(({ file, isShared, findings }) => {
      const mayQuote = policy.records.entry_script && !isShared;
      return findings.map((finding) =>
        eventOf(file, mayQuote ? finding : { ...finding, excerpt: "" }, policy, mode === "enforce"),
      );
    })
    .sort((a, b) => Number(a.allowed) - Number(b.allowed));
  const errors = events.filter(({ allowed }) => !allowed).length;
  const tally = `${counted(errors, "error")} and ${counted(events.length - errors, "warning")}`;

  return {
    gaps:
      gaps.length > 0
        ? [{ id: "not_verified", message: `--verify did NOT scan ${listed(gaps, "; ")}.` }]
        : [],
    report(log, notice) {
      if (events.length > 0) log.record(events.slice(0, MAX_EVENTS));
      for (const { path_or_addr: place, raw_detail: detail = {} } of events.slice(0, MAX_NOTICES)) {
        const quote = detail.excerpt ? ` \`${String(detail.excerpt)}\`` : "";
        notice(withoutTags(`${sanitiseText(place)}: ${String(detail.level)}: ${detail.message}${quote}`));
      }
      const files = listed(
        scanned.map(({ file }) => file),
        ", ",
      );
      const message = `--verify found ${tally} in: ${files}.`;
      if (errors > 0 && mode === "enforce")
        return { message: `${message} The job was not started.`, event: log.worstDenial };
      // With nothing scanned, a count of nought would read as a pass.
      if (events.length > 0 || gaps.length === 0) {
        notice(withoutTags(errors > 0 ? `${message} Enforced, this run would have been refused.` : message));
      }
      return undefined;
    },
  };
}
