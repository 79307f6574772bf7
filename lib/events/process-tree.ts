import type { BriefEvent } from "./brief";

/** The collector holds a repeat back for at most 30 s. */
const LONGEST_FOLD_MS = 31_000;

/** What a process ran, from one exec to the next. */
export interface Image {
  seq: number;
  /** The file that was executed, which for a script is not its interpreter. Undefined when inherited. */
  executed?: string;
  program: string;
  argv: string[];
}

export interface Violation {
  /** Its `count` includes later repeats. */
  event: BriefEvent;
  /** What the process was running then. */
  image: Image | undefined;
}

/** One holder of a pid. */
export interface Process {
  pid: number;
  firstSeq: number;
  /** The `firstSeq` of the next process with this pid. */
  replacedAtSeq?: number;
  startedAt: number;
  exit?: BriefEvent;
  images: Image[];
  violations: Violation[];
  children: Process[];
}

export interface ProcessTree {
  roots: Process[];
  /** Those with no pid: the run's own, or repeats by several processes that were counted together. */
  unattributed: Violation[];
}

/**
 * `lifecycle` is a run's spawns, execs and exits, and both lists are in order of `seq`. If the first
 * was cut short, `knownUntil` is its last `seq`: after that, a pid may belong to anyone.
 */
export function buildProcessTree(
  lifecycle: readonly BriefEvent[],
  violations: readonly BriefEvent[],
  knownUntil = Infinity,
): ProcessTree {
  const builder = new TreeBuilder(knownUntil);
  for (const event of lifecycle) builder.follow(event);
  // Afterwards, because the proxy's events can overtake the gate's, and so precede their process.
  for (const event of violations) builder.attribute(event);
  return { roots: builder.roots, unattributed: builder.unattributed };
}

class TreeBuilder implements ProcessTree {
  readonly roots: Process[] = [];
  readonly unattributed: Violation[] = [];
  private readonly holders = new Map<number, Process[]>();
  private readonly earlier = new Map<string, { violation: Violation; process?: Process }>();
  private readonly deniedExecs = new Set<string>();

  constructor(private readonly knownUntil: number) {}

  follow(event: BriefEvent): void {
    const { pid, kind, raw_detail: detail } = event;
    if (pid === null || event.blocked) return;
    if (kind === "process_spawn") {
      const parent = detail.ppid === undefined ? undefined : this.running(detail.ppid, event);
      const inherited = parent?.images.at(-1);
      const child = this.start(pid, event, parent);
      child.images.push({ ...imageNamedBy(event), argv: inherited?.argv ?? [] });
    } else if (kind === "process_exit") {
      this.running(pid, event).exit = event;
    } else if (kind === "process_exec" && detail.error === undefined) {
      this.execute(pid, event);
    }
  }

  attribute(event: BriefEvent): void {
    const key = repeatKey(event);
    const first = this.earlier.get(key);
    const holder = event.pid === null ? undefined : this.holderAt(event.pid, event);
    if (first && (first.process === holder || couldStillRepeat(first.process, event))) {
      first.violation.event.count += event.count;
      return;
    }
    const process = event.pid === null ? undefined : (holder ?? this.start(event.pid, event));
    if (process?.images.length === 0) process.images.push(imageNamedBy(event));
    const violation = { event: { ...event }, image: process && imageAt(process, event) };
    (process?.violations ?? this.unattributed).push(violation);
    this.earlier.set(key, { violation, process });
  }

  private execute(pid: number, event: BriefEvent): void {
    const { seq, path_or_addr: executed, raw_detail: detail } = event;
    const argv = detail.argv ?? [executed];
    // Other tools report no spawn, and name the parent here.
    const parent = detail.ppid === undefined ? undefined : this.alive(detail.ppid);
    if (event.allowed) {
      const process = this.alive(pid) ?? this.start(pid, event, parent);
      process.images.push({ seq, executed, program: detail.program ?? executed, argv });
      return;
    }
    // Against policy but not stopped, as in a dry run. This is the exec's only record, and it can repeat.
    const key = repeatKey(event);
    if (this.deniedExecs.has(key)) return;
    this.deniedExecs.add(key);
    const process = this.holders.has(pid) ? this.alive(pid) : this.start(pid, event, parent);
    if (process?.images.at(-1)?.program === executed) return;
    process?.images.push({ seq, executed, program: executed, argv });
  }

  private alive(pid: number): Process | undefined {
    const last = this.holders.get(pid)?.at(-1);
    return last?.exit ? undefined : last;
  }

  /** The first process has no spawn, and a lost event can leave others without one. */
  private running(pid: number, event: BriefEvent): Process {
    const process = this.alive(pid) ?? this.start(pid, event);
    if (process.images.length === 0) process.images.push(imageNamedBy(event));
    return process;
  }

  private start(pid: number, { seq, at }: BriefEvent, parent?: Process): Process {
    const process: Process = { pid, firstSeq: seq, startedAt: at, images: [], violations: [], children: [] };
    const holders = this.holders.get(pid) ?? [];
    const previous = holders.at(-1);
    if (previous) previous.replacedAtSeq = seq;
    holders.push(process);
    this.holders.set(pid, holders);
    (parent?.children ?? this.roots).push(process);
    return process;
  }

  private holderAt(pid: number, event: BriefEvent): Process | undefined {
    const holders = this.holders.get(pid) ?? [];
    const { program } = event.raw_detail;
    const ran = ({ images }: Process): boolean => images.some((image) => image.program === program);
    if (event.seq > this.knownUntil) {
      const last = this.alive(pid);
      return last && (last.firstSeq > this.knownUntil || ran(last)) ? last : undefined;
    }
    const begun = holders.findLastIndex(
      ({ firstSeq, startedAt }) => firstSeq <= event.seq || startedAt < event.at,
    );
    const [before, holder] = [holders[begun - 1], holders[Math.max(begun, 0)]];
    // A late event names the program that made the attempt, which tells two holders apart.
    return holder && before && !ran(holder) && ran(before) && couldStillRepeat(before, event)
      ? before
      : holder;
  }
}

/** A repeat is a copy of the first occurrence, with a later time and its own count. */
function repeatKey({ pid, kind, severity, path_or_addr, blocked, raw_detail }: BriefEvent): string {
  return JSON.stringify([pid, kind, severity, path_or_addr, blocked, raw_detail]);
}

function couldStillRepeat(process: Process | undefined, event: BriefEvent): boolean {
  return process?.exit !== undefined && event.at - process.exit.at <= LONGEST_FOLD_MS;
}

function imageNamedBy({ seq, raw_detail }: BriefEvent): Image {
  return { seq, program: raw_detail.program ?? "", argv: raw_detail.argv ?? [] };
}

function imageAt({ images }: Process, { seq, raw_detail }: BriefEvent): Image | undefined {
  const named = images.filter(({ program }) => program === raw_detail.program);
  const candidates = named.length > 0 ? named : images;
  return candidates.findLast((image) => image.seq < seq) ?? candidates[0];
}
