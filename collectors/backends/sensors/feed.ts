import { readCgroupOf } from "@/collectors/linux/proc/ids";
import type { Degradation } from "@/collectors/recorder/event-recorder";
import { isWithin } from "@/lib/text/path-map";
import type { GuardedOpen } from "./guard";
import type { Report } from "./reports";

/** While a run is being prepared. That takes a moment, so more means a flood. */
const MAX_WAITING = 200_000;

export type News =
  | Report
  | { type: "guarded"; open: GuardedOpen }
  | { type: "gap"; gap: Degradation }
  | { type: "dropped"; count: number }
  /** The reports so far have been passed on. */
  | { type: "pause" }
  /** No more reports will come, though the job may go on. */
  | { type: "blind" };

/** What the sensors know of one job. It is kept until the job's run is ready for it. */
export class Feed {
  /** The start time, in ticks, of each process that is known to be the job's and has not ended. */
  readonly processes = new Map<number, number>();
  isClosed = false;
  private waiting: News[] = [];
  private overflow = 0;
  private listener: ((news: News) => void) | undefined;

  /** `cgroup` is the job's, if it has one. */
  constructor(readonly cgroup?: string) {}

  /** For a process that the guard takes for some job's. Its fork may have been dropped, or there may be no tracer. */
  holds(pid: number): boolean {
    return (
      this.processes.has(pid) || this.cgroup === undefined || isWithin(readCgroupOf(pid) ?? "", this.cgroup)
    );
  }

  push(news: News): void {
    if (this.listener) this.listener(news);
    else if (this.waiting.length < MAX_WAITING || news.type === "guarded") this.waiting.push(news);
    else this.overflow++;
  }

  listen(listener: (news: News) => void): void {
    this.listener = listener;
    for (const news of this.waiting.splice(0)) listener(news);
    if (this.overflow > 0) listener({ type: "dropped", count: this.overflow });
    listener({ type: "pause" });
  }

  /** Whatever still waits, or comes later, is let through. */
  close(): void {
    this.isClosed = true;
    this.listen((news) => void (news.type === "guarded" && news.open.answer(true)));
  }
}
