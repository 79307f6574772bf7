import { endingOf } from "@/collectors/linux/wait";
import { signalName } from "@/collectors/linux/constants";
import type { Degradation, EventRecorder } from "@/collectors/recorder/event-recorder";
import { messageOf } from "@/lib/node/system/errors";
import { counted } from "@/lib/text/counted";
import type { JudgedFile, SeenFile } from "../sampled/files";
import type { Member } from "../sampled/processes";
import type { Sampler } from "../sampled/sampler";
import type { Observer } from "../sampled/watched-job";
import type { Feed, News } from "./feed";
import type { GuardedOpen } from "./guard";
import type { Report } from "./reports";
import { SensedSockets } from "./sensed-sockets";
import { ticksOf, type Sensors } from "./sensors";

const PATH_UNKNOWN: Degradation = {
  id: "path_unknown",
  message: "A call went unjudged, because its path lies too deep or was partly dropped.",
};

/** Judges what the sensors report of one job. The sampler keeps its processes, and kills it. */
export class SensedJob implements Observer {
  private readonly sockets: SensedSockets;
  /** Attempts that are judged, and wait to be recorded as refused or not. */
  private readonly unsettled = new Set<Promise<void>>();
  /** Denied opens that the tracer has reported, and that the guard may be holding. */
  private readonly denied = new Set<{ pid: number; inode: string; judged: JudgedFile }>();
  private dropped = { total: 0, recorded: 0 };

  constructor(
    private readonly sensors: Sensors,
    private readonly feed: Feed,
    private readonly recorder: EventRecorder,
    private readonly sampler: Sampler,
    /** The path of each blocked file by its inode, so that another name for it changes nothing. */
    private readonly blocked: ReadonlyMap<string, string>,
  ) {
    this.sockets = new SensedSockets(sampler.sockets);
  }

  start(): void {
    this.sampler.isSensed = this.sensors.tracer !== undefined;
    if (this.sampler.isSensed) this.sampler.files.judgeContents();
    this.feed.listen((news) => {
      try {
        this.take(news);
      } catch (error) {
        // One call must not end the watch, which other jobs may share.
        this.recorder.degrade({ id: "gate_error", message: `A call went unjudged: ${messageOf(error)}` });
        if (news.type === "guarded") void news.open.answer(!this.recorder.enforcing);
      }
    });
  }

  async catchUp(): Promise<void> {
    await this.sensors.tracer?.catchUp();
    while (this.unsettled.size > 0) await Promise.all(this.unsettled);
  }

  finish(): void {
    this.sensors.remove(this.feed);
    const { total, recorded } = this.dropped;
    if (total > recorded)
      this.recorder.degrade({
        id: "events_dropped_total",
        message: `In all, the kernel dropped ${counted(total, "report")}.`,
      });
  }

  private take(news: News): void {
    switch (news.type) {
      case "pause":
        return this.sampler.enforce();
      case "gap":
        return this.recorder.degrade(news.gap);
      case "blind":
        return void (this.sampler.isSensed = false);
      case "dropped":
        return this.noteDropped(news.count);
      case "guarded":
        return this.judgeGuarded(news.open);
      case "dialled":
        return this.sockets.dialled(news.socket, news.succeeded);
      case "enter":
        return void this.sampler.processes.entered(news.pid, ticksOf(news.startNs));
      default:
        return this.judge(news);
    }
  }

  private judge(report: Exclude<Report, { type: "dialled" | "enter" }>): void {
    const { processes, sockets } = this.sampler;
    const member = processes.memberFor(report.pid);
    switch (report.type) {
      case "fork":
        return processes.forked(member, report.child, ticksOf(report.startNs));
      case "exec":
        return processes.executed(member, report);
      case "exit": {
        const { signal, exitCode } = endingOf(report.status);
        return processes.exited(member, signal ? { signal: signalName(signal) } : { exit_code: exitCode });
      }
      case "open":
        return this.judgeOpen(member, report);
      case "change":
        return this.judgeChange(member, report);
      case "unix":
        return sockets.noteUnixConnection(member, report.path, report.isOwn);
      case "unreadable":
        return this.recorder.degrade(PATH_UNKNOWN);
      default:
        return this.sockets.take(member, report);
    }
  }

  private judgeChange(member: Member, { op, path, from }: Extract<Report, { type: "change" }>): void {
    const { files } = this.sampler;
    if (from !== undefined)
      files.note(member, { op: op === "link" ? "link" : "remove", path: from, detail: { to: path } });
    else if (op === "rename" || op === "link") this.recorder.degrade(PATH_UNKNOWN);
    files.note(member, {
      op: op === "link" ? "create" : op,
      path,
      detail: from === undefined ? undefined : { from },
    });
  }

  private judgeOpen(
    member: Member,
    { path, inode, isWrite, isFolder }: Extract<Report, { type: "open" }>,
  ): void {
    const { files } = this.sampler;
    const op = isWrite ? "write" : isFolder ? "list" : "read";
    const seen: SeenFile = { op, path: this.blocked.get(inode) ?? path, inode };
    if (!files.isAttempt(seen)) return;
    const judged = files.judge(member, seen);
    if (judged.decision.protection) return files.note(member, seen);
    if (judged.decision.allowed || isFolder) return judged.record("none");
    const open = { pid: member.stat.pid, inode, judged };
    this.denied.add(open);
    this.settle(this.sensors.catchUpWithGuard(), () => this.denied.delete(open) && judged.record("none"));
  }

  private judgeGuarded(open: GuardedOpen): void {
    const { processes, files } = this.sampler;
    const { pid, inode } = open;
    const reported = [...this.denied].find((each) => each.pid === pid && each.inode === inode);
    if (reported) this.denied.delete(reported);
    const seen: SeenFile = {
      op: open.isWrite ? "write" : "read",
      path: this.blocked.get(inode) ?? open.path,
      inode,
    };
    const { decision, record } = reported?.judged ?? files.judge(processes.memberFor(pid), seen);
    const isRecorded = decision.allowed && this.sampler.isSensed;
    const answered = open.answer(decision.allowed || !this.recorder.enforcing);
    this.settle(answered, (isRefused) => isRecorded || record(isRefused ? "block" : "none"));
  }

  private settle<Outcome>(outcome: Promise<Outcome>, record: (outcome: Outcome) => unknown): void {
    const settled = outcome.then((value) => {
      this.unsettled.delete(settled);
      record(value);
      this.sampler.enforce();
    });
    this.unsettled.add(settled);
  }

  private noteDropped(count: number): void {
    this.dropped.total += count;
    this.dropped.recorded ||= count;
    const message = `The kernel dropped at least ${counted(count, "report")}, because the watcher fell behind.`;
    this.recorder.degrade({ id: "events_dropped", message });
  }
}
