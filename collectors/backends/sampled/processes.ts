import { readCommandLine, readProgram } from "@/collectors/linux/proc/command-line";
import { listProcNumbers } from "@/collectors/linux/proc/read";
import { readStat, type ProcessStat } from "@/collectors/linux/proc/stat";
import { isNotable, type EventRecorder } from "@/collectors/recorder/event-recorder";
import type { EventDetail } from "@/lib/events/types";
import type { ProcessCountAttempt } from "@/lib/policy/attempt";
import { lastComponent } from "@/lib/text/path-map";
import { withoutDeletedMark } from "./files";
import { currentStat } from "./process-control";

type KnownStat = Pick<ProcessStat, "pid" | "ppid" | "startTicks" | "name" | "state">;

export interface Member {
  stat: KnownStat;
  /** The process that started this one, or else its nearest running ancestor, so that a double fork hides nothing. */
  parent: Member | undefined;
  depth: number;
  program: string;
  argv: string[];
  /** The files that it had open at the last look. Undefined before the first. */
  held: Set<string> | undefined;
}

interface Execution {
  program: string;
  argv: string[];
  requested: string | undefined;
}

/** The id to read a process by. Once its first thread has exited, only the others show anything. */
export function viewOf({ pid, state }: Pick<ProcessStat, "pid" | "state">): number {
  return state === "Z" ? (listProcNumbers(`${pid}/task`).find((tid) => tid !== pid) ?? pid) : pid;
}

/** Keeps a job's processes, from successive listings or from the sensors, and judges their spawns and execs. */
export class ProcessWatch {
  readonly members = new Map<number, Member>();

  constructor(
    private readonly recorder: EventRecorder,
    private readonly source: () => EventDetail,
  ) {}

  /** `exitDetail` is what the caller knows of how a process ended. */
  update(listing: ProcessStat[], exitDetail: (pid: number) => EventDetail = () => ({})): void {
    this.dropEnded(listing, exitDetail);
    const childCounts = new Map<Member | undefined, number>();
    const countChild = ({ parent }: Member): number => {
      const count = (childCounts.get(parent) ?? 0) + 1;
      childCounts.set(parent, count);
      return count;
    };
    this.members.forEach(countChild);

    for (const stat of listing) {
      const known = this.members.get(stat.pid);
      const member = known ?? this.add(stat);
      member.stat = stat;
      if (!known) this.noteSpawn(member, countChild(member));
      this.noteProgram(member, !known);
    }
  }

  /** For a process that the sensors name. One whose fork went unseen is looked up. */
  memberFor(pid: number): Member {
    const known = this.members.get(pid);
    if (known) return known;
    const member = this.add(readStat(pid) ?? { pid, ppid: 0, startTicks: 0, name: "unknown", state: "X" });
    return Object.assign(member, { program: readProgram(pid) ?? member.program, argv: readCommandLine(pid) });
  }

  /** A process that is the job's without being a child of it, such as a unit's first. */
  entered(pid: number, startTicks: number): void {
    this.add({ pid, ppid: 0, startTicks, name: "systemd", state: "R" });
  }

  forked(parent: Member, pid: number, startTicks: number): void {
    // A sample may have found it first.
    if (this.members.get(pid)?.stat.startTicks === startTicks) return;
    const member = this.add({ ...parent.stat, pid, ppid: parent.stat.pid, startTicks });
    this.noteSpawn(member, [...this.members.values()].filter((other) => other.parent === parent).length);
  }

  /** `requested` is the name that it was run by. `isKnown` is false where `program` is only the process's own word. */
  executed(member: Member, { program, argv, requested }: Execution, isKnown = true): void {
    Object.assign(member, { program, argv });
    const rawEvent = { kind: "process_exec", target: program, pid: member.stat.pid } as const;
    const detail = { program, argv, requested, ...this.source() };
    const attempt = { kind: "process_exec", path: program, requested } as const;
    const decision = isKnown ? this.recorder.evaluator.judge(attempt) : undefined;
    if (decision && isNotable(decision)) this.recorder.record({ ...rawEvent, detail }, decision, "none");
    else this.recorder.note({ ...rawEvent, detail });
  }

  exited(member: Member, exitDetail: EventDetail): void {
    for (const other of this.members.values()) if (other.parent === member) other.parent = member.parent;
    this.drop(member, exitDetail);
  }

  private drop({ stat: { pid }, program }: Member, exitDetail: EventDetail): void {
    this.members.delete(pid);
    const detail = { program, ...exitDetail, ...this.source() };
    this.recorder.note({ kind: "process_exit", target: program, pid, detail });
  }

  private dropEnded(listing: ProcessStat[], exitDetail: (pid: number) => EventDetail): void {
    const starts = new Map(listing.map(({ pid, startTicks }) => [pid, startTicks]));
    const hasEnded = ({ stat }: Member): boolean => starts.get(stat.pid) !== stat.startTicks;
    for (const [pid, member] of this.members) {
      while (member.parent && hasEnded(member.parent)) member.parent = member.parent.parent;
      if (hasEnded(member)) this.drop(member, exitDetail(pid));
    }
  }

  private add(stat: KnownStat): Member {
    // An orphan that the collector adopted counts against the main process, which was the first member.
    const [first] = this.members.values();
    const parent = stat.ppid === process.pid ? first : this.members.get(stat.ppid);
    const member: Member = {
      stat,
      parent,
      depth: parent ? parent.depth + 1 : 0,
      program: parent?.program ?? stat.name,
      argv: parent?.argv ?? [],
      held: undefined,
    };
    this.members.set(stat.pid, member);
    return member;
  }

  private noteSpawn({ stat, parent, depth }: Member, siblings: number): void {
    if (!parent) return;
    const detail = { ppid: stat.ppid, depth, program: parent.program, ...this.source() };
    this.recorder.note({ kind: "process_spawn", target: parent.program, pid: stat.pid, detail });
    this.judgeCount(parent, { kind: "process_fanout", value: siblings }, "children");
    this.judgeCount(parent, { kind: "process_depth", value: depth }, "depth");
  }

  private judgeCount({ stat, program, argv }: Member, attempt: ProcessCountAttempt, figure: string): void {
    const { evaluator } = this.recorder;
    const decision = evaluator.judge(attempt);
    if (!isNotable(decision)) return;
    const limit = decision.allowed ? undefined : Number(decision.entry);
    const detail = { [figure]: attempt.value, limit, program, argv, ...this.source() };
    this.recorder.record({ kind: attempt.kind, target: program, pid: stat.pid, detail }, decision, "none");
  }

  private noteProgram(member: Member, isNew: boolean): void {
    const { pid, name } = member.stat;
    const link = readProgram(viewOf(member.stat));
    const argv = readCommandLine(viewOf(member.stat));
    // A process with no memory is exiting. Its program is unreadable for that reason, and not because it hides.
    if (!currentStat(member.stat)?.rssBytes && link === undefined) return;
    if (link === undefined) {
      const message = `The files and sockets of process ${pid} (${name}) cannot be read: it is another user's, or not dumpable. Watch as root.`;
      this.recorder.degrade({ id: "unreadable_process", message });
    }
    const program = link === undefined ? name : withoutDeletedMark(link);
    // Later on, new arguments alone are more often a new title than a new program.
    const isSame = program === member.program && (!isNew || argv.join("\0") === member.argv.join("\0"));
    if (isSame || argv.length === 0 || !currentStat(member.stat)) return;
    // A script runs as its interpreter, but gives the process its name.
    const script = argv.slice(1, 3).find((argument) => lastComponent(argument) === name);
    this.executed(member, { program, argv, requested: script ?? argv[0] }, link !== undefined);
  }
}
