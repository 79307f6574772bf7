import { endingOf } from "@/collectors/linux/wait";
import { signalName } from "@/collectors/linux/constants";
import type { EventRecorder } from "@/collectors/recorder/event-recorder";
import { counted } from "@/lib/text/counted";
import type { SeenFile } from "../sampled/files";
import type { Member } from "../sampled/processes";
import type { Sampler } from "../sampled/sampler";
import type { Observer } from "../sampled/watched-job";
import type { Feed, News } from "./feed";
import type { GuardedOpen } from "./guard";
import type { Report } from "./reports";
import { SensedSockets } from "./sensed-sockets";
import { ticksOf, type Sensors } from "./sensors";

/** Judges what the sensors report of one job. The sampler keeps its processes, and kills it. */
export class SensedJob implements Observer {
  private readonly sockets: SensedSockets;
  private readonly refusals = new Set<Promise<void>>();
  private dropped = { total: 0, recorded: 0 };

  constructor(
    private readonly sensors: Sensors,
    private readonly feed: Feed,
    private readonly recorder: EventRecorder,
    private readonly sampler: Sampler,
  ) {
    this.sockets = new SensedSockets(sampler.sockets);
  }

  start(): void {
    this.sampler.isSensed = this.sensors.tracer !== undefined;
    this.feed.listen((news) => this.take(news));
  }

  async catchUp(): Promise<void> {
    await this.sensors.tracer?.catchUp();
    await Promise.all(this.refusals);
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
    const { processes, files, sockets } = this.sampler;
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
        // The guard reports these itself, and knows whether they were refused.
        if (!report.isFolder && this.sensors.guard?.covers(report.path, report.inode)) return;
        return files.note(member, {
          ...report,
          op: report.isWrite ? "write" : report.isFolder ? "list" : "read",
        });
      case "change":
        return this.judgeChange(member, report);
      case "unix":
        return sockets.noteUnixConnection(member, report.path, report.isOwn);
      case "unreadable": {
        const message = "A call went unjudged, because its path lies too deep or was partly dropped.";
        return this.recorder.degrade({ id: "path_unknown", message });
      }
      default:
        return this.sockets.take(member, report);
    }
  }

  private judgeChange(member: Member, { op, path, from }: Extract<Report, { type: "change" }>): void {
    const { files } = this.sampler;
    if (from !== undefined)
      files.note(member, { op: op === "link" ? "link" : "remove", path: from, detail: { to: path } });
    files.note(member, {
      op: op === "link" ? "create" : op,
      path,
      detail: from === undefined ? undefined : { from },
    });
  }

  private judgeGuarded(open: GuardedOpen): void {
    const { processes, files } = this.sampler;
    const path = this.sensors.guard?.pathOf(open.inode) ?? open.path;
    const seen: SeenFile = { op: open.isWrite ? "write" : "read", path, inode: open.inode };
    const { decision, record } = files.judge(processes.memberFor(open.pid), seen);
    const refusal = open.answer(decision.allowed || !this.recorder.enforcing).then((isRefused) => {
      this.refusals.delete(refusal);
      record(isRefused ? "block" : "none");
      this.sampler.enforce();
    });
    this.refusals.add(refusal);
  }

  private noteDropped(count: number): void {
    this.dropped.total += count;
    this.dropped.recorded ||= count;
    const message = `The kernel dropped at least ${counted(count, "report")}, because the watcher fell behind.`;
    this.recorder.degrade({ id: "events_dropped", message });
  }
}
