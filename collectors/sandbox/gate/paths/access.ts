import { recordUnseenFile } from "@/collectors/sandbox/view/unseen-files";
import type { EventDetail } from "@/lib/events/types";
import type { FileAttempt, ReadAttempt, Decision, WriteAttempt, WriteOp } from "@/lib/policy/attempt";
import { SAVING_RULE } from "@/lib/policy/engine/file-rules";
import { GROUP_RULE } from "@/lib/policy/read-groups";
import type { Call } from "../call";
import { ProtectionGuard } from "../protection/guard";
import { answerForHooks } from "../runtime-hooks";
import type { GateSettings } from "../settings";
import type { Target } from "./arguments";
import { wouldFail } from "./futile";
import { exists } from "./resolver";
import { RootsOwnFiles } from "./roots-own";
import { IS_ROOT } from "./set-id";
import { SharedEntries } from "./shared-entries";

/** What the handler of a call knows of a write, beside its path. `reason` says why the content is not harmless. */
export type WriteFacts = Partial<
  Pick<WriteAttempt, "op" | "finding" | "gitFolder" | "isFutile" | "isOwn">
> & {
  reason?: string;
};

/** Gathers the facts that the evaluator needs about a file, and records its decision. */
export class FileAccess {
  /** Absent when the job has a `/dev` of its own. */
  readonly shared: SharedEntries | undefined;
  readonly protection: ProtectionGuard;
  /** The temporary files that the job made beside files which it may save. */
  private readonly temporaries = new Set<string>();
  private readonly rootsOwn: RootsOwnFiles | undefined;

  /** `hostPath` says where one of the job's paths really is. */
  constructor(
    private readonly settings: GateSettings,
    private readonly hostPath: (path: string) => string,
  ) {
    const { policy, context, confinement, origin } = settings;
    // An image is the job's own, whoever owns its files.
    this.rootsOwn = IS_ROOT && !context.hasImage ? new RootsOwnFiles() : undefined;
    const stdio = context.stdio.map(({ path }) => path);
    this.shared = confinement.namespaces || confinement.ownMounts ? undefined : new SharedEntries(stdio);
    this.protection = new ProtectionGuard(policy, context, origin);
  }

  mayRead(call: Call, target: Target, op: ReadAttempt["op"]): boolean {
    if (target.anonymous) return true;
    const attempt = this.readAttempt(target, op);
    const answer = this.settings.runtimeHooks && answerForHooks(this.settings.runtimeHooks, attempt);
    if (answer !== undefined) return answer;
    const [decision, raw_detail] = [this.judgeRead(call, attempt, target), {}];
    const goesAhead = this.record(call, attempt, decision, target, raw_detail);
    if (!attempt.exists && !this.settings.confinement.ownMounts) {
      const { kind, path } = attempt;
      const { allowed, rule } = decision;
      const read = { kind, path_or_addr: path, allowed, rule, pid: call.process.pid, raw_detail };
      recordUnseenFile(read, call.gate.recorder, false);
    }
    return goesAhead;
  }

  /** Records nothing. */
  probeRead(call: Call, target: Target): Decision {
    return this.judgeRead(call, this.readAttempt(target, "read"), target);
  }

  /** Records nothing. */
  probeWrite(call: Call, target: Target, { op = "write", finding, gitFolder }: WriteFacts = {}): Decision {
    const path = this.judgedPath(target);
    return this.judgeWrite(
      call,
      { kind: "fs_write", op, path, exists: exists(target), finding, gitFolder },
      target,
    );
  }

  mayWrite(
    call: Call,
    target: Target,
    op: WriteOp,
    detail: EventDetail = {},
    facts: WriteFacts = {},
  ): boolean {
    if (target.anonymous || (op === "metadata" && call.gate.staged?.has(target.path))) return true;
    // Removing a second name takes nothing from the blocked file.
    const path = op === "remove" ? target.path : this.judgedPath(target);
    const { finding, gitFolder, isFutile, isOwn, reason } = facts;
    const attempt: WriteAttempt = {
      kind: "fs_write",
      op,
      path,
      exists: exists(target),
      finding,
      gitFolder,
      isOwn,
    };
    const answer = this.settings.runtimeHooks && answerForHooks(this.settings.runtimeHooks, attempt);
    if (answer !== undefined) return answer;

    const real = this.hostPath(path);
    let decision = this.judgeWrite(call, attempt, target);
    if (!decision.allowed && (isFutile ?? wouldFail(target, op, real))) {
      detail.futile = attempt.isFutile = true;
      decision = call.gate.evaluator.judge(attempt);
    }
    if (decision.protection || attempt.finding === "inert") {
      const { finding: found, inNewRepository, gitFolder: folder } = attempt;
      Object.assign(detail, {
        finding: found,
        in_new_repository: inNewRepository || undefined,
        git_folder: folder,
      });
      if (!decision.allowed) detail.reason = reason;
    }
    if (!this.record(call, attempt, decision, target, detail)) return false;

    this.protection.beforeWrite(attempt, decision, real);
    if (!attempt.exists) this.protection.newRepositories.noteCreation(real);
    if (decision.rule === SAVING_RULE && !attempt.exists)
      call.onReturn((result) => result >= 0 && this.temporaries.add(path));
    if (this.shared?.isEntry(path) && (!attempt.exists || op === "rename"))
      call.onReturn((result) => result >= 0 && this.shared?.claim(path));
    return true;
  }

  judgedPath({ path, status }: Target): string {
    if (typeof status === "number" || status.identity === undefined) return path;
    return this.settings.hardLinks[status.identity] ?? path;
  }

  private readAttempt(target: Target, op: ReadAttempt["op"]): ReadAttempt {
    return { kind: "fs_read", op, path: this.judgedPath(target), exists: exists(target) };
  }

  private record(
    call: Call,
    attempt: FileAttempt,
    decision: Decision,
    { requested }: Target,
    detail: EventDetail,
  ): boolean {
    if (attempt.foreign) detail.foreign = true;
    detail.op = attempt.op;
    detail.exists = attempt.exists;
    if (requested !== undefined && !attempt.path.endsWith(requested)) detail.requested = requested;
    return call.record(attempt, decision, attempt.path, detail);
  }

  private addFacts({ process }: Call, attempt: FileAttempt, target: Target): void {
    attempt.program = process.program;
    if (target.foreign || this.shared?.isOthers(attempt.path)) attempt.foreign = true;
    if (this.temporaries.size > 0) attempt.isOwn ??= this.temporaries.has(attempt.path);
  }

  private judgeRead(call: Call, attempt: ReadAttempt, target: Target): Decision {
    this.addFacts(call, attempt, target);
    const { evaluator } = call.gate;
    const decision = evaluator.judge(attempt);
    const isSystems = attempt.exists && decision.rule === GROUP_RULE && decision.entry === "system";
    return isSystems && this.rootsOwn?.has(attempt.path)
      ? evaluator.judge({ ...attempt, rootOnly: true })
      : decision;
  }

  private judgeWrite(call: Call, attempt: WriteAttempt, target: Target): Decision {
    this.addFacts(call, attempt, target);
    attempt.underGit = call.process.underGit;
    return this.protection.judge(attempt, call.process.argv, (each) => call.gate.evaluator.judge(each));
  }
}
