import { statSync, type BigIntStats } from "node:fs";
import { basename } from "node:path";
import { linkStatus } from "@/collectors/linux/origin";
import type { OpenFile } from "@/collectors/linux/proc/open-files";
import type { EventRecorder, Power } from "@/collectors/recorder/event-recorder";
import { ProtectionGuard } from "@/collectors/sandbox/gate/protection/guard";
import { Git, type GitLimits } from "@/collectors/sandbox/git/git";
import type { EventDetail } from "@/lib/events/types";
import { orUndefined } from "@/lib/node/system/errors";
import type { Decision, FileAttempt } from "@/lib/policy/attempt";
import type { Finding } from "@/lib/policy/protected-kinds";
import type { Member } from "./processes";
import { ProtectedWrites } from "./protected-writes";

const DELETED = " (deleted)";
/** Memory that the kernel names like a file. */
const NOT_A_FILE = /^\/(memfd:.*|SYSV[0-9a-f]{8}|\[aio\]|secretmem) \(deleted\)$|^\/dmabuf:/s;
const CREATING: readonly string[] = ["create", "mkdir", "symlink"];
const MAX_REMEMBERED = 1000;
const GIT_BUDGET_MS = 10_000;
const PROCESS_SECRET = /^\/proc\/(\d+)\/(task\/\d+\/)?(environ|mem)$/;

export function withoutDeletedMark(target: string): string {
  return target.endsWith(DELETED) && !linkStatus(target) ? target.slice(0, -DELETED.length) : target;
}

/** The same for as long as a descriptor stays open, whatever number it is moved to. */
function keyOf({ mode, target }: Pick<OpenFile, "mode" | "target">): string {
  return `${mode} ${withoutDeletedMark(target)}`;
}

function statusBehind(pid: number, fd: number): BigIntStats | undefined {
  return orUndefined(() => statSync(`/proc/${pid}/fd/${fd}`, { bigint: true }));
}

/** A use of a file that has happened, or is being held. */
export interface SeenFile {
  op: FileAttempt["op"];
  path: string;
  /** `DEVICE:INODE`. */
  inode?: string;
  detail?: EventDetail;
  finding?: Finding;
}

export interface JudgedFile {
  decision: Decision;
  record(power: Power): void;
}

export interface FileSettings {
  /** The streams that the job was given, which are no attempts of its own. */
  stdio: OpenFile[];
  /** When the job began: a repository made since then is its own. */
  startedAtMs: number;
  /** The job's account, if it is not the collector's. */
  user?: GitLimits["user"];
  /** Blocked files that have a second name, by device and inode. */
  hardLinks?: Record<string, string>;
}

function isUnderGit(member: Member | undefined): boolean {
  while (member && basename(member.program) !== "git") member = member.parent;
  return member !== undefined;
}

/** Judges the files that a job's processes use. */
export class FileWatch {
  private readonly protection: ProtectionGuard;
  private readonly given: Set<string>;
  /** The latest files that the job was seen to make, among which are the drafts that it saves through. */
  private readonly made = new Set<string>();
  private writes: ProtectedWrites | undefined;

  constructor(
    private readonly recorder: EventRecorder,
    private readonly members: ReadonlyMap<number, Member>,
    private readonly settings: FileSettings,
    private readonly source: () => EventDetail,
  ) {
    const { policy, context } = recorder.evaluator;
    // Other jobs wait while git runs, and a job's repository must not be read with more rights than the job has.
    const git = new Git({ user: settings.user, budgetMs: GIT_BUDGET_MS });
    const origin = { startedAtMs: settings.startedAtMs, oldInodes: [] };
    this.protection = new ProtectionGuard(policy, context, origin, git);
    this.given = new Set(settings.stdio.map(keyOf));
  }

  isGiven(file: OpenFile): boolean {
    return this.given.has(keyOf(file));
  }

  /** What was open at the last look, or came from the parent, is no new attempt. */
  update(member: Member, open: OpenFile[]): void {
    const before = member.held ?? member.parent?.held;
    member.held = new Set();
    for (const file of open) {
      if (file.mode === "path") continue;
      const key = keyOf(file);
      if (!before?.has(key) && !member.held.has(key) && file.target.startsWith("/")) {
        const status = statusBehind(member.stat.pid, file.fd);
        const op = file.mode !== "read" ? "write" : status?.isDirectory() ? "list" : "read";
        this.note(member, { op, path: file.target, inode: status && `${status.dev}:${status.ino}` });
      }
      member.held.add(key);
    }
  }

  /** For what it is too late to refuse. */
  note(member: Member, seen: SeenFile): void {
    if (!this.isAttempt(seen)) return;
    if (seen.op === "rename") this.writes?.moved(String(seen.detail?.from), seen.path);
    const { decision, record } = this.judge(member, seen);
    if (decision.allowed || !decision.protection) return record("none");
    const isGits = basename(member.program) === "git" && this.recorder.evaluator.isOutOfReach(member.program);
    // No content excuses a write to a place that the job may not write at all, such as the user's ~/.bashrc.
    const mayPass =
      isGits || this.judge(member, { op: "write", path: seen.path, finding: "harmless" }).decision.allowed;
    if (mayPass && this.writes?.defer({ member, seen, kind: decision.protection.kind, isGits })) return;
    if (isGits) this.judge(member, { ...seen, finding: "harmless" }).record("none");
    else record("none");
  }

  /** For when every write is reported, so that protected files can be judged by their content. */
  judgeContents(): void {
    this.writes = new ProtectedWrites(this.protection, this.recorder.evaluator, this.settings.startedAtMs);
  }

  judgeWritten(isFinal: boolean): void {
    this.writes?.settle(isFinal, (member, seen, isRecheck) => {
      const { decision, record } = this.judge(member, seen);
      if (!decision.allowed || !isRecheck) record("none");
      return decision.allowed;
    });
  }

  /** It is none if it is no file, or one of the job's own streams, which programs reopen through /dev/stdout. */
  isAttempt({ op, path }: SeenFile): boolean {
    const isReopened = ({ mode, target }: OpenFile): boolean =>
      target === path && (mode === "read" ? op === "read" : op === "write" || op === "truncate");
    return path.startsWith("/") && !NOT_A_FILE.test(path) && !this.settings.stdio.some(isReopened);
  }

  judge(member: Member, seen: SeenFile): JudgedFile {
    const { program, argv } = member;
    const attempt = this.attemptFor(member, seen);
    const { kind, op, path, exists, foreign } = attempt;
    const { evaluator } = this.recorder;
    const decision =
      attempt.kind === "fs_write"
        ? this.protection.judge(attempt, argv, (each) => evaluator.judge(each))
        : evaluator.judge(attempt);
    const detail: EventDetail = { program, op, exists, ...seen.detail, ...this.source() };
    if (foreign) detail.foreign = true;
    if (attempt.kind === "fs_write" && attempt.inNewRepository) detail.in_new_repository = true;
    if (attempt.kind === "fs_write" && attempt.finding) detail.finding = attempt.finding;
    if (!decision.allowed) detail.argv = argv;
    const rawEvent = { kind, target: path, pid: member.stat.pid, detail };
    return { decision, record: (power) => void this.recorder.record(rawEvent, decision, power) };
  }

  private attemptFor(member: Member, { op, path: named, inode, finding }: SeenFile): FileAttempt {
    const path = (inode && this.settings.hardLinks?.[inode]) || withoutDeletedMark(named);
    const owner = PROCESS_SECRET.exec(path)?.[1];
    const foreign = owner !== undefined && !this.members.has(Number(owner));
    const exists = !CREATING.includes(op);
    if (!exists && this.made.add(path).size > MAX_REMEMBERED)
      this.made.delete(this.made.values().next().value ?? "");
    const isOwn = this.made.has(path) || (owner !== undefined && !foreign);
    const facts = { path, exists, program: member.program, foreign, isOwn };
    if (op === "read" || op === "list") return { kind: "fs_read", op, ...facts };
    return { kind: "fs_write", op, ...facts, underGit: isUnderGit(member), finding };
  }
}
