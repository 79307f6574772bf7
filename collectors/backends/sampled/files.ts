import { statSync, type BigIntStats } from "node:fs";
import { basename } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import type { OpenFile } from "@/collectors/linux/proc/open-files";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { ProtectionGuard } from "@/collectors/sandbox/gate/protection/guard";
import type { EventDetail } from "@/lib/events/types";
import { orUndefined } from "@/lib/node/system/errors";
import type { FileAttempt } from "@/lib/policy/attempt";
import type { Member } from "./processes";

const DELETED = " (deleted)";
/** Memory that the kernel names like a file. */
const NOT_A_FILE = /^\/(memfd:.*|SYSV[0-9a-f]{8}|\[aio\]|secretmem) \(deleted\)$|^\/dmabuf:/s;
const PROCESS_SECRET = /^\/proc\/(\d+)\/(task\/\d+\/)?(environ|mem)$/;

export function withoutDeletedMark(target: string): string {
  return target.endsWith(DELETED) && !linkStatus(target) ? target.slice(0, -DELETED.length) : target;
}

/** The same for as long as a descriptor stays open, whatever number it is moved to. */
export function keyOf({ mode, target }: OpenFile): string {
  return `${mode} ${withoutDeletedMark(target)}`;
}

function statusBehind(pid: number, fd: number): BigIntStats | undefined {
  return orUndefined(() => statSync(`/proc/${pid}/fd/${fd}`, { bigint: true }));
}

/** Judges the files that a job's processes have open. */
export class FileWatch {
  private readonly protection: ProtectionGuard;

  constructor(
    private readonly recorder: EventRecorder,
    private readonly members: ReadonlyMap<number, Member>,
    startedAtMs: number,
    private readonly hardLinks: Record<string, string>,
  ) {
    const { policy, context } = recorder.evaluator;
    this.protection = new ProtectionGuard(policy, context, { startedAtMs, oldInodes: [] });
  }

  /** What was open at the last look, or came from the parent, is no new attempt. */
  update(member: Member, open: OpenFile[]): void {
    const before = member.held ?? member.parent?.held;
    member.held = new Set();
    for (const file of open) {
      if (!file.target.startsWith("/") || file.mode === "path" || NOT_A_FILE.test(file.target)) continue;
      const key = keyOf(file);
      if (!before?.has(key) && !member.held.has(key)) this.judge(member, file);
      member.held.add(key);
    }
  }

  private judge({ stat: { pid }, program, argv }: Member, { fd, target, mode }: OpenFile): void {
    const status = statusBehind(pid, fd);
    const path = (status && this.hardLinks[`${status.dev}:${status.ino}`]) ?? withoutDeletedMark(target);
    const owner = PROCESS_SECRET.exec(path)?.[1];
    const foreign = owner !== undefined && !this.members.has(Number(owner));
    const facts = { path, exists: true, program, foreign };
    const attempt: FileAttempt =
      mode === "read"
        ? { kind: "fs_read", op: status?.isDirectory() ? "list" : "read", ...facts }
        : { kind: "fs_write", op: "write", ...facts };
    const detail: EventDetail = { program, op: attempt.op, exists: true, sampled: true };
    if (foreign) detail.foreign = true;

    const { evaluator } = this.recorder;
    // A sample cannot tell what is written, so git is given the benefit of the doubt.
    if (attempt.kind === "fs_write") {
      attempt.underGit = basename(program) === "git";
      if (attempt.underGit && evaluator.mayBeProtected(path)) attempt.finding = "harmless";
    }
    const decision =
      attempt.kind === "fs_write"
        ? this.protection.judge(attempt, argv, (each) => evaluator.judge(each))
        : evaluator.judge(attempt);
    if (attempt.kind === "fs_write" && attempt.inNewRepository) detail.in_new_repository = true;
    if (attempt.kind === "fs_write" && attempt.finding) detail.finding = attempt.finding;
    if (!decision.allowed) detail.argv = argv;
    this.recorder.record({ kind: attempt.kind, target: path, pid, detail }, decision, "none");
  }
}
