import { isAtLeast, SEVERITIES, type Severity } from "@/lib/events/types";
import type { Attempt } from "../attempt";
import { expandPath, type RunContext } from "../context";
import type { PolicyDocument } from "../document";
import { Evaluator } from "../engine/evaluator";
import { USUAL } from "../engine/process-rules";
import { portablePath } from "../exceptions/generated-names";
import { isAnchored } from "../protected-paths";
import { attemptsBehind } from "../recorded/decide";
import {
  detailText,
  isFolded,
  type ObservedEvent,
  UNKNOWN_HOME,
  UNKNOWN_SCRATCH,
} from "../recorded/recorded";
import { ifReadable } from "../recorded/unreadable";
import { resolvePolicy } from "../resolve";
import { Denials, type Denial } from "./denials";
import { draftPolicy } from "./draft";
import { FileLearner } from "./files";
import { NetworkLearner } from "./network";
import { describeOmission, doingOf, Omissions, type Omission, type OmissionReason } from "./omissions";
import { isRoutine, ObservedRun } from "./run";
import { writePolicy } from "./yaml";

export type { ObservedEvent };

export interface Suggestion {
  yaml: string;
  runs: number;
  events: number;
  /** What the jobs did and the policy does not allow, the worst first. */
  left_out: Omission[];
  /** Attempts that were left out too, beyond those listed. */
  left_out_unlisted: number;
  /** What enforced runs were refused. It stays denied unless it is `granted`. */
  denied: Denial[];
  /** What to know before relying on it. */
  notes: string[];
}

const BLOCKING_RULE = /\.(blocked|protected)_/;
const NEEDS_NO_ENTRY = ["stdio", "own_memory"];
const BUILT_IN_RULE = /^(collector\.|other_|forbidden_calls|network\.invalid_name)/;
const LEAST_FANOUT = 8;
const MOST_DEPTH = 1000;

const NOTES = {
  unplaced: "A run did not record its HOME or scratch folder, so its paths are written in full.",
  unreadable: "Something that a run recorded cannot be read, so all or part of that run is not judged.",
  listing: "A folder whose listing was denied can now be listed, because the job read so many files in it.",
  degraded: "A run reported a degradation, so it may have done more than was recorded.",
  blocked:
    "A run had attempts blocked, and may otherwise have gone further. A dry run shows all that a job does.",
};

/** Turns observed runs into the least policy that lets them pass. Its memory does not grow with the events. */
export class Learner {
  private readonly files = new FileLearner();
  private readonly network = new NetworkLearner();
  private readonly peaks = { process_depth: 0, process_fanout: 0 };
  private readonly omissions = new Omissions();
  private readonly notes = new Set<string>();
  private readonly denials: Denials<{ attempt: Attempt; event: ObservedEvent; run: ObservedRun }>;
  private runs = 0;
  private events = 0;

  /** `grants` are the `choice`s of the denials that are to be allowed. */
  constructor(grants: readonly string[] = []) {
    this.denials = new Denials(grants);
  }

  /** Gives the function that takes this run's events, in their order and before the next run starts. */
  startRun(context: RunContext): (event: ObservedEvent) => void {
    const run = ifReadable(() => new ObservedRun(context));
    if (!run) {
      this.note(NOTES.unreadable);
      return () => undefined;
    }
    this.runs++;
    this.files.startRun(run);
    if (context.home === UNKNOWN_HOME || context.scratch === UNKNOWN_SCRATCH) {
      this.note(NOTES.unplaced);
    }
    return (event) => {
      const wasRead = ifReadable(() => {
        this.observe(event, run);
        return true;
      });
      if (!wasRead) this.note(NOTES.unreadable);
    };
  }

  /** The text must be the caller's own, never a job's. */
  note(text: string): void {
    this.notes.add(text);
  }

  suggest(): Suggestion {
    const { runs, events, omissions } = this;
    const { listed: denied, unlisted, staying } = this.denials.result();
    this.keepOutWhatIsTakenIn(staying);
    omissions.unlisted += unlisted;
    const files = this.files.result();
    const { policy, remarks } = draftPolicy(files, this.network.result(), this.limits());
    const [leftOut, notes] = [omissions.list(), [...this.notes, ...files.notes]];
    const listed = leftOut.map(describeOmission);
    if (omissions.unlisted > 0) listed.push(`and ${omissions.unlisted} more attempts`);
    const section = (title: string, lines: string[]): string[] =>
      lines.length > 0 ? ["", title, ...lines.map((line) => `- ${line}`)] : [];
    const heading = [
      `Suggested from ${runs === 1 ? "one run" : `${runs} runs`}. It allows what the job did, so read it before you trust it.`,
      ...section("Left out, and so still denied:", listed),
      ...section(
        "Denied when it ran, and so still denied:",
        denied.flatMap((each) => (each.granted ? [] : `${doingOf(each)} ${each.target}`)),
      ),
      ...section("Notes:", notes),
    ];
    const yaml = writePolicy(policy, heading, remarks);
    return { yaml, runs, events, left_out: leftOut, left_out_unlisted: omissions.unlisted, denied, notes };
  }

  /** Learning widens files to their folder, which may take in a file that was denied. */
  private keepOutWhatIsTakenIn(
    staying: { attempt: Attempt; event: ObservedEvent; run: ObservedRun }[],
  ): void {
    if (staying.length === 0) return;
    const draft = resolvePolicy(
      draftPolicy(this.files.result(), this.network.result(), this.limits()).policy,
    );
    const evaluators = new Map<ObservedRun, Evaluator>();
    for (const { attempt, event, run } of staying) {
      const evaluator = evaluators.get(run) ?? new Evaluator(draft, run.context);
      evaluators.set(run, evaluator);
      // Blocking a folder that was only listed would take its allowed files with it.
      const isListing = attempt.kind === "fs_read" && attempt.op === "list";
      if (!evaluator.judge(attempt).allowed) continue;
      if (isListing) this.note(NOTES.listing);
      else this.keepOut(attempt, event, "medium", run);
    }
  }

  private observe(event: ObservedEvent, run: ObservedRun): void {
    this.events++;
    const { kind, pid, allowed, severity } = event;
    if (kind === "degradation") this.note(NOTES.degraded);
    if (kind === "process_exit" && pid) run.processes.exited(pid);
    // The job did without it, or every job may do it.
    if ((event.blocked && isRoutine(event)) || (allowed && NEEDS_NO_ENTRY.includes(event.rule ?? ""))) return;
    if (event.blocked) this.note(NOTES.blocked);

    const attempts = attemptsBehind(event, run.processes);
    for (const each of attempts) this.consider(each, event, run);
    if (attempts.length === 0 && !allowed && isAtLeast(severity, "medium")) {
      this.omissions.add({
        kind,
        target: event.path_or_addr,
        severity,
        reason: "built_in",
        count: event.count ?? 1,
      });
    }
  }

  private consider(attempt: Attempt, event: ObservedEvent, run: ObservedRun): void {
    const preset = run.byDefault(attempt);
    const decisions = [preset, run.asIfOwnHome(attempt) ?? preset, event];
    const severity =
      SEVERITIES.findLast((level) => decisions.some((each) => each.severity === level)) ?? "info";
    const refusal = refusalOf(
      severity,
      decisions.flatMap(({ allowed, rule }) => (allowed ? [] : (rule ?? []))),
    );
    // A routine probe of something blocked stays denied.
    if (refusal && !isAtLeast(severity, "medium")) return;
    const staysDenied =
      BLOCKING_RULE.test(preset.rule) || BUILT_IN_RULE.test(`${event.rule}`) || preset.guard;
    if (refusal && !staysDenied) this.keepOut(attempt, event, severity, run);

    const target = targetOf(attempt, event, run);
    // A count is cut off where it is refused, and has its own limits.
    if (!refusal && !("value" in attempt)) {
      if (!event.blocked) this.denials.noteDone(attempt.kind, target);
      else if (!this.denials.noteRefused(attempt.kind, target, event.count ?? 1, { attempt, event, run }))
        return;
    }
    const reason = refusal ?? this.learn(attempt, event, run);
    if (!reason) return;
    this.omissions.add({
      kind: attempt.kind,
      target,
      severity: refusal ? severity : run.baseline.judge(attempt).severity,
      reason,
      count: event.count ?? 1,
    });
  }

  private learn(attempt: Attempt, event: ObservedEvent, run: ObservedRun): OmissionReason | undefined {
    switch (attempt.kind) {
      case "fs_read":
      case "fs_write":
        return this.files.learn(attempt, run, isFolded(event));
      case "process_exec":
        return this.files.learnProgram(attempt.path, run);
      case "net_connect":
      case "net_listen":
      case "dns_query":
        return this.network.learn(attempt, run, event.rule);
      case "process_depth":
      case "process_fanout":
        this.peaks[attempt.kind] = Math.max(this.peaks[attempt.kind], attempt.value);
        return undefined;
      case "syscall":
      case "capability":
        return undefined;
    }
  }

  /** With room to spare, since timing decides how many children are alive at once. A large pool gets no limit of its own. */
  private limits(): PolicyDocument["process_limits"] {
    const fanout = Math.max(LEAST_FANOUT, this.peaks.process_fanout * 2);
    return {
      max_depth: Math.min(this.peaks.process_depth + 1, MOST_DEPTH),
      max_fanout: fanout < USUAL.fanout ? fanout : undefined,
    };
  }

  private keepOut(attempt: Attempt, event: ObservedEvent, severity: Severity, run: ObservedRun): void {
    if (attempt.kind === "net_connect" || attempt.kind === "net_listen" || attempt.kind === "dns_query") {
      this.network.refuse(attempt, run);
    } else if ("path" in attempt && !("foreign" in attempt && attempt.foreign)) {
      const entry = event.rule?.endsWith("blocked_prefixes") ? detailText(event, "rule_entry") : undefined;
      const path = entry && isAnchored(entry) ? expandPath(entry, run.context) : attempt.path;
      const isWrite = attempt.kind === "fs_write" && event.rule !== "fs_reads.blocked_prefixes";
      this.files.fence(isWrite ? "fs_write" : "fs_read", severity, path, run);
    }
  }
}

function refusalOf(severity: Severity, denyingRules: string[]): OmissionReason | undefined {
  if (isAtLeast(severity, "high")) return "severe";
  if (denyingRules.some((rule) => BLOCKING_RULE.test(rule))) return "blocked";
  return denyingRules.some((rule) => BUILT_IN_RULE.test(rule)) ? "built_in" : undefined;
}

function targetOf(attempt: Attempt, event: ObservedEvent, { context }: ObservedRun): string {
  if (attempt.kind === "process_fanout") return "too many children at once";
  return "path" in attempt ? portablePath(attempt.path, context) : event.path_or_addr;
}
