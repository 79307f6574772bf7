import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import {
  APPROVAL_LIMITS,
  DECISION_WORDS,
  describeWish,
  keyOf,
  lastingKeyOf,
  type ApprovalDecision,
  type Ask,
  type Question,
} from "@/lib/policy/approval";
import type { RunRecord } from "@/lib/policy/run-record";
import { durationMs } from "@/lib/text/duration";
import { visible } from "@/lib/text/visible";
import type { EventRecorder } from "../recorder/event-recorder";
import { LeadUp } from "../recorder/lead-up";
import type { RunLog } from "../recorder/run-log";
import { sanitiseCommand, sanitiseText } from "../recorder/sanitise";
import { seekApproval } from "./approval-client";
import type { ConsoleConfig } from "./config";

/** Like attempts within this time are one request. */
const GATHERING_MS = 120;

/** One request to a reviewer, which may stand for several attempts. */
interface Request {
  questions: Map<string, Question>;
  waiters: number;
  abandoned: AbortController;
  answer: Promise<ApprovalDecision | undefined>;
}

/** Files are alike when the same thing would be done to them in one folder. */
function groupOf(question: Question): string {
  const { asks, target, detail } = question;
  return asks === "read" || asks === "write" ? `${asks} ${detail.op} ${dirname(target)}` : keyOf(question);
}

/** Puts a run's questions to the console's reviewers, and records each request and its answer. */
export class Approvals {
  private readonly lasting = new Map<string, ApprovalDecision>();
  private readonly pending = new Set<Request>();
  private readonly gathering = new Map<string, Request>();
  private readonly leadUp: LeadUp;
  private made = 0;
  private isClosed = false;

  constructor(
    private readonly config: ConsoleConfig,
    private readonly run: { record: RunRecord; log: RunLog; recorder: EventRecorder },
    private readonly notice: (line: string) => void,
  ) {
    this.leadUp = new LeadUp(run.log);
  }

  readonly ask: Ask = async (question, signal) => {
    const known = this.lasting.get(lastingKeyOf(question));
    if (known || this.isClosed || signal.aborted) return known;
    const request = this.join(question) ?? this.open(question);
    if (!request) return undefined;
    request.waiters++;
    signal.addEventListener("abort", () => --request.waiters === 0 && request.abandoned.abort(), {
      once: true,
    });
    return request.answer;
  };

  /** Withdraws what is still pending. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const { abandoned } of this.pending) abandoned.abort();
    await Promise.all([...this.pending].map(({ answer }) => answer));
  }

  /** Once a request has been sent, it takes no target that the reviewer was not shown. */
  private join(question: Question): Request | undefined {
    const key = keyOf(question);
    const isWanted = ({ abandoned }: Request): boolean => !abandoned.signal.aborted;
    const same = [...this.pending].find((request) => isWanted(request) && request.questions.has(key));
    const like = this.gathering.get(groupOf(question));
    if (same || !like || !isWanted(like) || like.questions.size >= APPROVAL_LIMITS.targets) return same;
    like.questions.set(key, question);
    return like;
  }

  private open(question: Question): Request | undefined {
    const { pending, perRun } = APPROVAL_LIMITS;
    if (this.pending.size >= pending || this.made >= perRun) {
      const message = `A run may ask for approval ${perRun} times, and ${pending} times at once. Further attempts were denied.`;
      return void this.run.recorder.limitReached("approvals", message);
    }
    this.made++;
    const group = groupOf(question);
    const request: Request = {
      questions: new Map([[keyOf(question), question]]),
      waiters: 0,
      abandoned: new AbortController(),
      answer: pause(GATHERING_MS)
        .then(() => {
          if (this.gathering.get(group) === request) this.gathering.delete(group);
          return request.abandoned.signal.aborted ? undefined : this.settle(request, question);
        })
        .finally(() => this.pending.delete(request)),
    };
    this.pending.add(request);
    this.gathering.set(group, request);
    return request;
  }

  private async settle(
    { questions, abandoned }: Request,
    first: Question,
  ): Promise<ApprovalDecision | undefined> {
    const { record, recorder } = this.run;
    const { asks, pid, detail } = first;
    const id = randomUUID();
    const timeoutMs = Math.round(durationMs(recorder.evaluator.policy.approvals.timeout));
    const argv = detail.argv ? sanitiseCommand(detail.argv) : this.leadUp.argvOf(pid);
    const wish = {
      kind: asks,
      op: detail.op,
      targets: [...questions.values()].map(({ target }) => sanitiseText(target)),
      address: detail.address as string | undefined,
      program: detail.program && sanitiseText(detail.program),
    };
    const job = {
      run_id: record.id,
      analysis_id: record.analysis_id,
      host: record.host,
      command: record.command,
    };
    const body = { id, ...job, ...wish, pid, argv, lead_up: this.leadUp.events, timeout_ms: timeoutMs };
    const sentence = describeWish(wish);
    const note = (op: string, message: string, more?: object): void =>
      recorder.note({
        kind: "other",
        target: first.target,
        pid,
        detail: { op, approval_id: id, program: detail.program, ...more, message },
      });

    note("approval_requested", `${sentence}, and waits for a reviewer.`, { targets: wish.targets });
    const onPosted = (): void =>
      this.notice(visible(`${sentence}. Waiting for a reviewer: ${this.config.url}/senate/approvals/${id}`));
    const settled = await seekApproval(this.config, {
      id,
      body,
      timeoutMs,
      signal: abandoned.signal,
      onPosted,
    });
    const { decision } = settled;
    const outcome = settled.decision
      ? `${settled.by} ${DECISION_WORDS[settled.decision]}${settled.note ? `: ${settled.note}` : "."}`
      : settled.why;
    note("approval_answered", `${sentence}. ${outcome}`, {
      decision: decision ?? "none",
      by: settled.decision && settled.by,
    });
    if (!abandoned.signal.aborted) this.notice(visible(`${sentence}. ${outcome}`));
    if (decision === "allow_run" || decision === "deny")
      for (const question of questions.values()) this.lasting.set(lastingKeyOf(question), decision);
    return decision;
  }
}
