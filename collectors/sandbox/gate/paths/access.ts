import { makeRoutine, type Routine } from "@/collectors/recorder/routine";
import { recordUnseenFile } from "@/collectors/sandbox/view/unseen-files";
import type { EventDetail } from "@/lib/events/types";
import type { FileAttempt, ReadAttempt, Decision, WriteAttempt, WriteOp } from "@/lib/policy/attempt";
import { SAVING_RULE } from "@/lib/policy/engine/file-rules";
import type { Shape } from "@/lib/policy/engine/shapes";
import { GROUP_RULE } from "@/lib/policy/read-groups";
import type { Call } from "../call";
import type { Gate } from "../gate";
import { ProtectionGuard } from "../protection/guard";
import { answerForHooks } from "../runtime-hooks";
import type { GateSettings } from "../settings";
import type { Target } from "./arguments";
import { wouldFail } from "./futile";
import { exists } from "./resolver";
import { RootsOwnFiles } from "./roots-own";
import { IS_ROOT } from "./set-id";
import { SharedEntries } from "./shared-entries";

const MAX_ROUTINES = 8;

/** What the handler of a call knows of a write, beside its path. `reason` says why the content is not harmless. */
export type WriteFacts = Partial<
  Pick<WriteAttempt, "op" | "finding" | "gitFolder" | "isFutile" | "isOwn">
> & {
  reason?: string;
};

function writeAttempt(
  op: WriteOp,
  path: string,
  target: Target,
  { finding, gitFolder, isOwn }: WriteFacts,
): WriteAttempt {
  return { kind: "fs_write", op, path, exists: exists(target), finding, gitFolder, isOwn, underGit: false };
}

/** Gathers the facts that the evaluator needs about a file, and records its decision. */
export class FileAccess {
  /** Absent when the job has a `/dev` of its own. */
  readonly shared: SharedEntries | undefined;
  readonly protection: ProtectionGuard;
  /** The temporary files that the job made beside files which it may save. */
  private readonly temporaries = new Set<string>();
  private readonly rootsOwn: RootsOwnFiles | undefined;
  /** For each decision that a shape keeps, the latest routines that it was part of. */
  private readonly routines = new WeakMap<Decision, Routine[]>();
  private readonly hasHardLinks: boolean;

  /** `hostPath` says where one of the job's paths really is. */
  constructor(
    private readonly settings: GateSettings,
    private readonly hostPath: (path: string) => string,
  ) {
    const { policy, context, confinement, origin } = settings;
    this.hasHardLinks = Object.keys(settings.hardLinks).length > 0;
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
    let decision = this.judgeRead(call, attempt, target);
    if (!decision.allowed && attempt.exists)
      decision = call.gate.approvals?.review(call, attempt, decision, target) ?? decision;
    const goesAhead = this.record(
      call,
      attempt,
      decision,
      target,
      this.isKept(attempt, target, decision) ? undefined : {},
    );
    if (target.isRepeatable) this.keepSystemFile(call.gate, target, decision);
    if (!attempt.exists && !this.settings.confinement.ownMounts) {
      const { kind, path } = attempt;
      const { allowed, rule } = decision;
      const { pid, program } = call.process;
      const raw_detail = { op, exists: false, syscall: call.name, program };
      const read = { kind, path_or_addr: path, allowed, rule, pid, raw_detail };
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
    return this.judgeWrite(call, writeAttempt(op, path, target, { finding, gitFolder }), target);
  }

  mayWrite(call: Call, target: Target, op: WriteOp, given?: EventDetail, facts: WriteFacts = {}): boolean {
    if (target.anonymous || (op === "metadata" && call.gate.staged?.has(target.path))) return true;
    // Removing a second name takes nothing from the blocked file.
    const path = op === "remove" ? target.path : this.judgedPath(target);
    const { isFutile, reason } = facts;
    const attempt = writeAttempt(op, path, target, facts);
    const answer = this.settings.runtimeHooks && answerForHooks(this.settings.runtimeHooks, attempt);
    if (answer !== undefined) return answer;

    const real = this.hostPath(path);
    let decision = this.judgeWrite(call, attempt, target);
    if (!given && this.isKept(attempt, target, decision)) {
      this.record(call, attempt, decision, target, undefined);
      this.protection.beforeWrite(attempt, decision, real);
      return true;
    }
    const detail = given ?? {};
    if (!decision.allowed && (isFutile ?? wouldFail(target, op, real))) {
      detail.futile = attempt.isFutile = true;
      decision = call.gate.evaluator.judge(attempt);
    }
    if (!decision.allowed)
      decision = call.gate.approvals?.review(call, attempt, decision, target) ?? decision;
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
    if (decision.rule === SAVING_RULE && !attempt.exists)
      call.onReturn((result) => result >= 0 && this.temporaries.add(path));
    if (this.shared?.isEntry(path) && (!attempt.exists || op === "rename"))
      call.onReturn((result) => result >= 0 && this.shared?.claim(path));
    return true;
  }

  /** No job can change the system's files, so the resolver may keep them. Says whether this is one. */
  keepSystemFile({ paths, recorder }: Gate, target: Target, { allowed, rule, entry }: Decision): boolean {
    const isSystems = allowed && rule === GROUP_RULE && entry === "system" && recorder.enforcing;
    if (isSystems) paths.keep(target);
    return isSystems;
  }

  /** Whether a write to this file is known to be allowed, whatever else is true of the file. */
  isRoutineWrite({ process }: Call, target: Target, op: WriteOp): boolean {
    return !this.hasHardLinks && target.shape?.recall(op, exists(target), process.underGit) !== undefined;
  }

  judgedPath({ path, status }: Target): string {
    if (typeof status === "number" || status.identity === undefined) return path;
    return this.settings.hardLinks[status.identity] ?? path;
  }

  private readAttempt(target: Target, op: ReadAttempt["op"]): ReadAttempt {
    return { kind: "fs_read", op, path: this.judgedPath(target), exists: exists(target) };
  }

  /** A second name of a blocked file is judged as that file, whose shape is another. */
  private shapeOf({ path }: FileAttempt, target: Target): Shape | undefined {
    return path === target.path ? target.shape : undefined;
  }

  private isKept(attempt: FileAttempt, target: Target, decision: Decision): boolean {
    const underGit = attempt.kind === "fs_write" && attempt.underGit;
    return this.shapeOf(attempt, target)?.recall(attempt.op, attempt.exists, underGit) === decision;
  }

  /** With no `detail` it is a routine attempt. */
  private record(
    call: Call,
    attempt: FileAttempt,
    decision: Decision,
    target: Target,
    detail: EventDetail | undefined,
  ): boolean {
    const { kind, op, exists, path } = attempt;
    const requested =
      target.requested === undefined || path.endsWith(target.requested) ? undefined : target.requested;
    if (detail) {
      if (attempt.foreign) detail.foreign = true;
      return call.record(attempt, decision, path, Object.assign(detail, { op, exists, requested }));
    }
    const { program, pid } = call.process;
    const used = this.routines.get(decision) ?? [];
    let routine = used.find((each) => each.program === program && each.syscall === call.name);
    if (!routine) {
      routine = makeRoutine({ kind, op, exists, decision, syscall: call.name, program });
      this.routines.set(decision, [routine, ...used.slice(0, MAX_ROUTINES - 1)]);
    }
    call.gate.outlet.emit([routine, path, pid, Date.now(), requested]);
    return true;
  }

  private addFacts({ process }: Call, attempt: FileAttempt, target: Target): void {
    attempt.program = process.program;
    if (target.foreign || this.shared?.isOthers(attempt.path)) attempt.foreign = true;
    if (this.temporaries.size > 0) attempt.isOwn ??= this.temporaries.has(attempt.path);
  }

  private judgeRead(call: Call, attempt: ReadAttempt, target: Target): Decision {
    const { evaluator } = call.gate;
    const shape = this.shapeOf(attempt, target);
    let decision = shape?.recall(attempt.op, attempt.exists);
    if (!decision) {
      this.addFacts(call, attempt, target);
      decision = evaluator.judge(attempt);
      shape?.remember(attempt, decision);
    }
    const isSystems = attempt.exists && decision.rule === GROUP_RULE && decision.entry === "system";
    return isSystems && this.rootsOwn?.has(attempt.path)
      ? evaluator.judge({ ...attempt, program: call.process.program, rootOnly: true })
      : decision;
  }

  private judgeWrite(call: Call, attempt: WriteAttempt, target: Target): Decision {
    attempt.underGit = call.process.underGit;
    const shape = attempt.gitFolder === undefined ? this.shapeOf(attempt, target) : undefined;
    const kept = shape?.recall(attempt.op, attempt.exists, attempt.underGit);
    if (kept) return kept;
    this.addFacts(call, attempt, target);
    const decision = this.protection.judge(attempt, call.process.argv, (each) =>
      call.gate.evaluator.judge(each),
    );
    // A finding could have made the difference.
    if (attempt.finding === undefined) shape?.remember(attempt, decision);
    return decision;
  }
}
