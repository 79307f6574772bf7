import type { RunPlan } from "@/collectors/plan/run-plan";
import { timestamp } from "@/collectors/recorder/deduplicator";
import { sanitiseText } from "@/collectors/recorder/sanitise";
import type { Observation } from "@/lib/events/types";
import { withoutTags } from "@/lib/events/violations";
import type { RunContext } from "@/lib/policy/context";
import { Evaluator } from "@/lib/policy/engine/evaluator";
import { noteSeverity, type Policy } from "@/lib/policy/resolve";
import { counted } from "@/lib/text/counted";
import type { Addon } from "../addon";
import { isError, placeOf, type ScanFinding } from "./finding";
import { loadScanner } from "./load";

const MAX_EVENTS = 200;
const MAX_NOTICES = 10;
const MAX_NAMED = 5;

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

/** Gives the findings as events, errors first, with the files that were scanned and what was not. */
async function scanCommand(
  { options: { command, mode }, policy: { policy } }: RunPlan,
  context: RunContext,
): Promise<{ events: Observation[]; files: string[]; gaps: string[] }> {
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
  return { events, files: scanned.map(({ file }) => file), gaps };
}

/** `--verify`. */
export function verifyAddon(plan: RunPlan): Addon {
  const { notice } = plan;
  let found: Awaited<ReturnType<typeof scanCommand>>;
  return {
    async prepare({ context, degradations }) {
      found = await scanCommand(plan, context);
      if (found.gaps.length > 0)
        degradations.push({
          id: "not_verified",
          message: `--verify did NOT scan ${listed(found.gaps, "; ")}.`,
        });
    },
    beforeStart({ log, recorder }) {
      const { events, files, gaps } = found;
      log.record(events.slice(0, MAX_EVENTS));
      for (const { path_or_addr: place, raw_detail: detail = {} } of events.slice(0, MAX_NOTICES)) {
        const quote = detail.excerpt ? ` \`${String(detail.excerpt)}\`` : "";
        notice(withoutTags(`${sanitiseText(place)}: ${String(detail.level)}: ${detail.message}${quote}`));
      }
      const errors = events.filter(({ allowed }) => !allowed).length;
      const tally = `${counted(errors, "error")} and ${counted(events.length - errors, "warning")}`;
      const message = `--verify found ${tally} in: ${listed(files, ", ")}.`;
      if (errors > 0 && recorder.enforcing)
        return { message: `${message} The job was not started.`, event: log.worstDenial };
      // When nothing could be scanned, "0 errors" would read as a pass, so say nothing.
      if (events.length > 0 || gaps.length === 0) {
        notice(withoutTags(errors > 0 ? `${message} Enforced, this run would have been refused.` : message));
      }
      return undefined;
    },
  };
}
