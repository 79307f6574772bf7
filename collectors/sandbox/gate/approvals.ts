// A call that a reviewer could allow is held, and is judged again from the start once there is an answer. So the
// answer applies to what the call reaches then, and a link that was swapped meanwhile leads to another question.
import { isAllowing, keyOf, lastingKeyOf, type ApprovalDecision, type Question } from "@/lib/policy/approval";
import type { Attempt, Decision, ExecAttempt, FileAttempt } from "@/lib/policy/attempt";
import type { EventDetail } from "@/lib/events/types";
import type { Call } from "./call";
import type { Gate } from "./gate";
import type { Thread } from "./job-thread";
import { lookupError, type Target } from "./paths/arguments";
import { typeOf } from "./paths/resolver";

/** Thrown out of a call's handler, which has done nothing yet. */
export class Unanswered extends Error {
  constructor(readonly key: string) {
    super("The call waits for a reviewer.");
  }
}

/** Whether the gate can do this for the job, and to nothing but the file that the reviewer is shown. */
function isGrantable({ op }: FileAttempt, target: Target): boolean {
  const type = typeOf(target);
  if (lookupError(target) !== undefined) return false;
  if (type === "folder") return op !== "rename";
  return type === "file" || type === undefined || (type === "link" && op === "remove");
}

export class Approvals {
  private readonly lasting = new Map<string, boolean>();
  private readonly forOneCall = new WeakMap<Thread, Map<string, boolean>>();
  private readonly waiting = new Map<string, { question: Question; threads: Set<Thread> }>();
  /** The files that the job has been allowed to write, if only once. */
  private readonly written = new Set<string>();

  constructor(private readonly gate: Gate) {}

  /** Whether a reviewer has allowed what this decision denies. Throws `Unanswered` until that is known. */
  allows(call: Call, attempt: Attempt, decision: Decision, target: string, facts: EventDetail): boolean {
    const asks = this.gate.evaluator.askKind(attempt, decision);
    if (!asks) return false;
    const { thread, process } = call;
    const detail = { ...facts, program: process.program, argv: process.argv };
    const question: Question = { asks, kind: attempt.kind, target, pid: process.pid, detail };
    const key = keyOf(question);
    const own = this.forOneCall.get(thread);
    const answer = this.lasting.get(lastingKeyOf(question)) ?? own?.get(key);
    if (own?.has(key)) thread.onceOver(() => own.delete(key));
    if (answer !== undefined) return answer;
    if (!this.waiting.has(key)) this.gate.outlet.ask(key, question);
    this.waiting.set(key, {
      question,
      threads: (this.waiting.get(key)?.threads ?? new Set<Thread>()).add(thread),
    });
    throw new Unanswered(key);
  }

  /** The decision that stands for a denied attempt on a file. */
  review(call: Call, attempt: FileAttempt | ExecAttempt, decision: Decision, target: Target): Decision {
    const approved = this.gate.evaluator.judge({ ...attempt, isApproved: true });
    const op = "op" in attempt ? attempt.op : undefined;
    if (!call.mayAsk || !approved.allowed || ("op" in attempt && !isGrantable(attempt, target)))
      return decision;
    const { path } = attempt;
    const isImplied =
      attempt.kind === "fs_read"
        ? this.lasting.get(lastingKeyOf({ asks: "write", target: path, detail: {} }))
        : op === "metadata" && target.viaDescriptor && this.written.has(path);
    if (!isImplied && !this.allows(call, attempt, decision, path, { op })) return decision;
    if (attempt.kind === "fs_write") this.written.add(path);
    call.isApproved = true;
    return approved;
  }

  isWaiting(key: string): boolean {
    return this.waiting.has(key);
  }

  settle(key: string, decision: ApprovalDecision | undefined): void {
    const { question, threads = [] } = this.waiting.get(key) ?? {};
    if (question && (decision === "allow_run" || decision === "deny"))
      this.lasting.set(lastingKeyOf(question), isAllowing(decision));
    for (const thread of threads)
      this.forOneCall.set(thread, (this.forOneCall.get(thread) ?? new Map()).set(key, isAllowing(decision)));
    this.waiting.delete(key);
  }

  /** Takes back the questions of threads that have ended. */
  withdrawAbandoned(): void {
    for (const [key, { threads }] of this.waiting) {
      if ([...threads].some((thread) => this.gate.table.threads.get(thread.tid) === thread)) continue;
      this.waiting.delete(key);
      this.gate.outlet.ask(key, undefined);
    }
  }
}
