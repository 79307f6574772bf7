import type { Capability } from "@/lib/events/capabilities";
import { isAtLeast, type Severity } from "@/lib/events/types";
import { lastComponent } from "@/lib/text/path-map";
import { allow, deny, type Attempt, type ExecAttempt, type Decision, type FileAttempt } from "../attempt";
import { realPathsOf, type RunContext } from "../context";
import type { AskKind } from "../document";
import { noteSeverity, type Policy } from "../resolve";
import { APPROVAL_RULE, askKindOf } from "./approval-rules";
import { ExceptionRules } from "./exception-rules";
import { FileRules } from "./file-rules";
import { NetworkRules } from "./network-rules";
import { judgeCount } from "./process-rules";
import type { RequestRules } from "./request-rules";
import type { Shapes } from "./shapes";

/** The one place where a policy is given its meaning. It does no I/O: callers supply the facts. */
export class Evaluator {
  /** The severity of what is worth noting but must never quarantine a run. */
  readonly noteSeverity: Severity;
  private readonly exceptions: ExceptionRules;
  private readonly files: FileRules;
  private readonly network: NetworkRules;
  private readonly blockedPrograms = new Map<string, string>();

  constructor(
    readonly policy: Policy,
    readonly context: RunContext,
  ) {
    this.exceptions = new ExceptionRules(policy.exceptions, context);
    this.noteSeverity = noteSeverity(policy);
    this.files = new FileRules(policy, context, this.exceptions);
    this.network = new NetworkRules(policy, context, this.exceptions);
    for (const entry of policy.processes.blocked_programs) {
      const names = entry.includes("/") ? realPathsOf(entry, context) : [entry];
      for (const name of names) this.blockedPrograms.set(name, entry);
    }
  }

  judge(attempt: Attempt): Decision {
    switch (attempt.kind) {
      case "fs_read":
      case "fs_write":
        return this.orApproved(attempt, this.files.judge(attempt));
      case "net_connect":
      case "net_listen":
      case "dns_query":
        return this.network.judge(attempt);
      case "process_exec":
        return this.orApproved(attempt, this.judgeExec(attempt));
      case "process_depth":
        return judgeCount(this.policy, this.exceptions, "depth", attempt.value);
      case "process_fanout":
        return judgeCount(this.policy, this.exceptions, "fanout", attempt.value);
      case "syscall":
        if (attempt.intent === "collector") return { ...deny("medium", "collector.process"), guard: true };
        return deny(attempt.intent === "probe" ? this.noteSeverity : "medium", "forbidden_calls");
      case "capability":
        return this.judgeCapability(attempt.capability);
    }
  }

  /** Set when a reviewer may be asked to allow what this decision denies. */
  askKind(attempt: Attempt, decision: Decision): AskKind | undefined {
    return askKindOf(this.policy, attempt, decision);
  }

  get requests(): RequestRules {
    return this.network.requests;
  }

  quarantines(severity: Severity): boolean {
    return isAtLeast(severity, this.policy.quarantine_at);
  }

  /** Whether the job could not have put a program there. Only then does its name say what it is. */
  isOutOfReach(program: string): boolean {
    return this.files.isOutOfReach(program);
  }

  /** A quick test, by name alone. */
  mayBeProtected(path: string): boolean {
    return this.files.mayBeProtected(path);
  }

  /** Where a caller that judges many files can keep decisions. */
  get shapes(): Shapes {
    return this.files.shapes;
  }

  /** Folds allowed reads under an interpreter's own libraries. True if that is new, and `shapes` has started afresh. */
  addQuietPrefix(path: string): boolean {
    return this.files.addQuietPrefix(path);
  }

  private orApproved(attempt: FileAttempt | ExecAttempt, decision: Decision): Decision {
    return attempt.isApproved && this.askKind(attempt, decision) ? allow(APPROVAL_RULE) : decision;
  }

  private judgeExec({ path, requested = path }: ExecAttempt): Decision {
    const read = this.files.judge({ kind: "fs_read", op: "read", path, exists: true });
    // A blocked program must be named as such, or a reviewer would be asked about it.
    if (!read.allowed && !this.askKind({ kind: "process_exec", path }, read)) return read;
    const ownName = lastComponent(path);
    for (const name of [path, ownName, lastComponent(requested)]) {
      const entry = this.blockedPrograms.get(name);
      if (!entry) continue;
      // A job chooses what it calls a program, so that name only lifts a block on the same name.
      const excepted = [path, ownName, name]
        .map((each) => this.exceptions.named("program", each))
        .find(Boolean);
      if (!excepted) return deny("medium", "processes.blocked_programs", entry);
      return read.allowed ? excepted : read;
    }
    return read.allowed ? allow(read.rule, read.entry) : read;
  }

  /** Any code in the job can forge a report, so a denial is always rated below `quarantine_at`. */
  private judgeCapability(capability: Capability): Decision {
    const rule = `capabilities.${capability}`;
    if (this.policy.capabilities[capability] === "allow") return allow(rule);
    return deny(this.quarantines("medium") ? this.noteSeverity : "medium", rule);
  }
}
