import * as z from "zod/mini";
import { Deduplicator, timestamp } from "@/collectors/recorder/deduplicator";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { sanitiseText } from "@/collectors/recorder/sanitise";
import { CAPABILITIES, type Capability } from "@/lib/events/capabilities";
import type { Observation } from "@/lib/events/types";
import { parseObject } from "@/lib/text/json";
import { bareUrl, MAX_COUNT, MAX_TEXT_LENGTH, type Report } from "./protocol";

/** Counted for each capability, so that a flood of one cannot hide another. */
export const MAX_DISTINCT_USES = 500;
const OTHER_TARGETS = "(others)";

// Python cuts by code point, and each may be two units here.
const text = z.string().check(
  z.maxLength(2 * MAX_TEXT_LENGTH),
  z.overwrite((given) => given.replace(/[\0\p{Surrogate}]/gu, "\ufffd")),
);
const reportSchema: z.ZodMiniType<Report> = z.object({
  runtime: z.enum(["node", "python"]),
  capability: z.enum(CAPABILITIES),
  op: z.string().check(z.regex(/^[\w./]{1,40}$/)),
  target: text,
  file: z.optional(text),
  line: z.optional(z.int().check(z.gte(1), z.lte(2 ** 31))),
  count: z.int().check(z.gte(1), z.lte(MAX_COUNT)),
});

/** Turns what the job says of itself into `capability` events. No decision, time or pid is taken from it. */
export class Reports {
  private readonly deduplicator: Deduplicator;
  private readonly distinct = new Map<Capability, number>();

  constructor(
    private readonly recorder: EventRecorder,
    emit: (event: Observation) => void,
  ) {
    this.deduplicator = new Deduplicator(emit);
  }

  /** False for a line that is no report. */
  take(line: string): boolean {
    const report = reportSchema.safeParse(parseObject(line)).data;
    if (!report) return false;
    const { capability, count, runtime, op, file } = report;
    const target = capability === "http" ? bareUrl(report.target) : report.target;
    const key = JSON.stringify([capability, runtime, op, target, file, report.line]);
    if (this.deduplicator.repeat(key, undefined, count)) return true;

    const seen = this.distinct.get(capability) ?? 0;
    if (target !== "" && seen < MAX_DISTINCT_USES) {
      this.distinct.set(capability, seen + 1);
      // Every other text is redacted on its way into the log.
      const detail = { runtime, op: sanitiseText(op), file: file && bareSource(file), line: report.line };
      this.deduplicator.first(key, this.eventFor(report, target, detail), false);
    } else if (!this.deduplicator.repeat(capability, undefined, count)) {
      this.deduplicator.first(capability, this.eventFor(report, OTHER_TARGETS, {}), false);
    }
    return true;
  }

  /** Sends the counts of repeats that are due, or with `Infinity` all of them. */
  flush(now?: number): void {
    this.deduplicator.flush(now);
  }

  private eventFor({ capability, count }: Report, target: string, detail: object): Observation {
    const decision = this.recorder.evaluator.judge({ kind: "capability", capability });
    const { allowed, severity, rule } = decision;
    return {
      ts: timestamp(),
      kind: "capability",
      path_or_addr: target,
      severity,
      allowed,
      blocked: !this.recorder.lets(decision),
      count,
      rule,
      raw_detail: { self_reported: true, capability, ...detail },
    };
  }
}

/** Code can come from a URL too. */
function bareSource(file: string): string {
  return /^\w+:\/\//.test(file) ? bareUrl(file) : file;
}
