import type { EventDetail } from "@/lib/events/types";
import type { FileAttempt, ReadAttempt, Verdict, WriteOp } from "@/lib/policy/attempt";
import { PROTECTED_RULE, SAVING_RULE } from "@/lib/policy/file-rules";
import { ProtectedPatterns } from "@/lib/policy/protected-paths";
import { GROUP_RULE } from "@/lib/policy/read-groups";
import { isNotable } from "../../events/referee";
import { findProtected } from "../../protection/find-protected";
import type { Call } from "../call";
import { answerForHooks } from "../runtime-hooks";
import type { GateSettings } from "../settings";
import type { Target } from "./arguments";
import { NewRepositories } from "./new-repositories";
import { exists, typeOf } from "./resolver";
import { RootsOwnFiles } from "./roots-own";
import { IS_ROOT } from "./set-id";
import { SharedEntries } from "./shared-entries";

/** Gathers the facts that the evaluator needs about a file, and records its verdict. */
export class FileAccess {
  /** Absent when the job has a `/dev` of its own. */
  readonly shared: SharedEntries | undefined;
  private readonly patterns: ProtectedPatterns;
  private readonly newRepositories: NewRepositories;

  /** The temporary files that the job made beside files which it may save. */
  private readonly temporaries = new Set<string>();
  private readonly rootsOwn: RootsOwnFiles | undefined;

  /** `hostPath` says where one of the job's paths really is. */
  constructor(
    private readonly settings: GateSettings,
    private readonly hostPath: (path: string) => string,
  ) {
    // An image is the job's own, whoever owns its files.
    this.rootsOwn = IS_ROOT && !settings.context.hasImage ? new RootsOwnFiles() : undefined;
    const stdio = settings.context.stdio.map(({ path }) => path);
    this.shared =
      settings.confinement.namespaces || settings.confinement.isEnclosed
        ? undefined
        : new SharedEntries(stdio);
    this.patterns = new ProtectedPatterns(settings.policy.fs_writes.protected_paths);
    this.newRepositories = new NewRepositories(settings.origin, this.patterns);
  }

  mayRead(call: Call, target: Target, op: ReadAttempt["op"]): boolean {
    if (target.anonymous) return true;
    const path = this.judgedPath(target);
    const attempt: FileAttempt = { kind: "fs_read", op, path, exists: exists(target) };
    return this.decide(call, attempt, target, {});
  }

  /** Records nothing. */
  allows(call: Call, kind: FileAttempt["kind"], target: Target): boolean {
    const facts = { path: this.judgedPath(target), exists: exists(target) };
    const attempt: FileAttempt =
      kind === "fs_read" ? { kind, op: "read", ...facts } : { kind, op: "write", ...facts };
    return this.judge(call, attempt).allowed;
  }

  /** Whether a rule names it, as opposed to its merely lying outside what is allowed. Records nothing. */
  isBlocked(call: Call, target: Target): boolean {
    const verdict = this.judge(call, {
      kind: "fs_read",
      op: "read",
      path: this.judgedPath(target),
      exists: exists(target),
    });
    return !verdict.allowed && verdict.entry !== undefined;
  }

  mayWrite(call: Call, target: Target, op: WriteOp, detail: EventDetail = {}): boolean {
    if (target.anonymous) return true;
    // Removing a second name takes nothing from the blocked file.
    const path = op === "remove" ? target.path : this.judgedPath(target);
    const permitted = this.decide(
      call,
      { kind: "fs_write", op, path, exists: exists(target) },
      target,
      detail,
    );
    if (!permitted) return false;
    if (!exists(target)) this.newRepositories.noteCreation(this.hostPath(path));
    if (this.shared?.isEntry(path) && (!exists(target) || op === "rename")) {
      call.onReturn((result) => result >= 0 && this.shared?.claim(path));
    }
    return true;
  }

  mayMove(call: Call, from: Target, to: Target): boolean {
    const isFolder = typeOf(from) === "folder";
    return (
      this.mayWrite(call, from, "rename", { to: to.path }) &&
      // Only a file may arrive under a temporary file's name.
      this.mayWrite(call, isFolder && !exists(to) ? { ...to, status: from.status } : to, "rename", {
        from: from.path,
      }) &&
      (!isFolder || this.mayMoveContents(call, from.path, to.path))
    );
  }

  /** Moving a folder removes the protected paths in it from one place and makes them in another. */
  private mayMoveContents(call: Call, from: string, to: string): boolean {
    const real = this.hostPath(from);
    for (const found of findProtected(real, this.patterns).paths) {
      if (this.newRepositories.contain(found, real)) continue;
      const source = from + found.slice(real.length);
      for (const path of [source, to + source.slice(from.length)]) {
        const attempt: FileAttempt = { kind: "fs_write", op: "rename", path, exists: true };
        const verdict = this.judge(call, attempt);
        const detail = { op: "rename", exists: true, from, to };
        if (isNotable(verdict) && !call.record(attempt, verdict, path, detail)) return false;
      }
    }
    return true;
  }

  judgedPath({ path, status }: Target): string {
    if (typeof status === "number" || status.identity === undefined) return path;
    return this.settings.hardLinks[status.identity] ?? path;
  }

  private decide(call: Call, attempt: FileAttempt, target: Target, detail: EventDetail): boolean {
    const { runtimeHooks } = this.settings;
    const answer = runtimeHooks && answerForHooks(runtimeHooks, attempt);
    if (answer !== undefined) return answer;
    if (target.foreign || this.shared?.isOthers(attempt.path)) detail.foreign = attempt.foreign = true;
    const verdict = this.judge(call, attempt);
    if (verdict.rule === SAVING_RULE && attempt.kind === "fs_write" && !attempt.exists)
      call.onReturn((result) => result >= 0 && this.temporaries.add(attempt.path));
    detail.op = attempt.op;
    detail.exists = attempt.exists;
    if (attempt.kind === "fs_write" && attempt.inNewRepository) detail.in_new_repository = true;
    const { requested } = target;
    if (requested !== undefined && !attempt.path.endsWith(requested)) detail.requested = requested;
    return call.record(attempt, verdict, attempt.path, detail);
  }

  private judge({ gate, process }: Call, attempt: FileAttempt): Verdict {
    attempt.program = process.program;
    if (this.temporaries.size > 0) attempt.isOwn = this.temporaries.has(attempt.path);
    const verdict = gate.evaluator.judge(attempt);
    if (
      attempt.kind === "fs_read" &&
      attempt.exists &&
      verdict.rule === GROUP_RULE &&
      verdict.entry === "system"
    )
      return this.rootsOwn?.has(attempt.path)
        ? gate.evaluator.judge({ ...attempt, rootOnly: true })
        : verdict;
    // Asked only now, because it costs a look at every folder above.
    if (verdict.rule !== PROTECTED_RULE || attempt.kind !== "fs_write") return verdict;
    attempt.inNewRepository = this.newRepositories.contain(attempt.path);
    return attempt.inNewRepository ? gate.evaluator.judge(attempt) : verdict;
  }
}
