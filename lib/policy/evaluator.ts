import { isAtLeast, type Severity } from "@/lib/events/types";
import { allow, deny, type Attempt, type ExecAttempt, type Verdict } from "./attempt";
import { realPathsOf, type RunContext } from "./context";
import { FileRules } from "./file-rules";
import { NetworkRules } from "./network-rules";
import { lastComponent } from "./path-map";
import { fanoutLimit, noteSeverity, type Policy } from "./resolve";

/** The one place where a policy is given its meaning. It does no I/O: callers supply the facts. */
export class Evaluator {
  readonly maxDepth: number;
  readonly maxFanout: number;
  /** The severity of what is worth noting but must never quarantine a run. */
  readonly noteSeverity: Severity;
  private readonly files: FileRules;
  private readonly network: NetworkRules;
  private readonly blockedPrograms = new Map<string, string>();

  constructor(
    readonly policy: Policy,
    readonly context: RunContext,
  ) {
    this.maxDepth = policy.process_limits.max_depth ?? Infinity;
    this.maxFanout = fanoutLimit(policy, context.cores);
    this.noteSeverity = noteSeverity(policy);
    this.files = new FileRules(policy, context);
    this.network = new NetworkRules(policy, context);
    for (const entry of policy.processes.blocked_programs) {
      const names = entry.includes("/") ? realPathsOf(entry, context) : [entry];
      for (const name of names) this.blockedPrograms.set(name, entry);
    }
  }

  judge(attempt: Attempt): Verdict {
    switch (attempt.kind) {
      case "fs_read":
      case "fs_write":
        return this.files.judge(attempt);
      case "net_connect":
      case "net_listen":
      case "dns_query":
        return this.network.judge(attempt);
      case "process_exec":
        return this.judgeExec(attempt);
      case "process_depth":
        return limit(attempt.value, this.maxDepth, "medium", "process_limits.max_depth");
      case "process_fanout":
        return limit(attempt.value, this.maxFanout, "high", "process_limits.max_fanout");
      case "syscall":
        if (attempt.intent === "collector") return { ...deny("medium", "collector.process"), guard: true };
        return deny(attempt.intent === "probe" ? this.noteSeverity : "medium", "forbidden_calls");
    }
  }

  quarantines(severity: Severity): boolean {
    return isAtLeast(severity, this.policy.quarantine_at);
  }

  /** Folds allowed reads under an interpreter's own libraries. It changes no verdict. */
  addQuietPrefix(path: string): void {
    this.files.addQuietPrefix(path);
  }

  private judgeExec({ path, requested = path }: ExecAttempt): Verdict {
    const read = this.files.judge({ kind: "fs_read", op: "read", path, exists: true });
    if (!read.allowed) return read;
    for (const name of [path, lastComponent(path), lastComponent(requested)]) {
      const entry = this.blockedPrograms.get(name);
      if (entry) return deny("medium", "processes.blocked_programs", entry);
    }
    return allow(read.rule, read.entry);
  }
}

function limit(value: number, most: number, severity: Severity, rule: string): Verdict {
  return value > most ? deny(severity, rule, String(most)) : allow(rule);
}
