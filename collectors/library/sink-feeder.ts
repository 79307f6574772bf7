import { setImmediate as nextTurn } from "node:timers/promises";
import type { AuditEvent } from "@/lib/events/types";
import { messageOf } from "@/lib/node/system/errors";
import { counted } from "@/lib/text/counted";
import { EventQueue } from "./event-queue";
import { warn } from "./warn";

/** Gets a run's events in order, one at a time. If it gives a promise, the next waits for that. */
export type EventSink = (event: AuditEvent) => unknown;

/** The three counts add up to the run's events. */
export interface SinkReport {
  delivered: number;
  /** The events for which the sink threw, or rejected its promise. */
  failed: number;
  /** The events that the sink was too slow to be given, or had not finished with when its time was up. */
  dropped: number;
  /** The first thing that it threw. */
  error?: unknown;
}

/** The job's output is read between turns, so a sink that computes must not have a whole one. */
const LONGEST_TURN_MS = 5;

export class SinkFeeder {
  readonly queue: EventQueue;
  private readonly tally: Omit<SinkReport, "dropped"> = { delivered: 0, failed: 0 };
  private readonly fed: Promise<void>;

  constructor(
    sink: EventSink,
    private readonly name: string,
    maxQueuedBytes: number,
  ) {
    this.queue = new EventQueue(maxQueuedBytes);
    this.fed = this.feed(sink);
  }

  /** Once the run has ended: lets the sink catch up until `deadline` settles. */
  async finish(lastSeq: number, deadline: Promise<unknown>): Promise<SinkReport> {
    this.queue.end(lastSeq);
    await Promise.race([this.fed, deadline]);
    this.queue.abandon();
    const { delivered, failed, error } = this.tally;
    const dropped = lastSeq - delivered - failed;
    if (failed > 0) warn(`${this.name} failed on ${counted(failed, "event")}: ${messageOf(error)}`);
    if (dropped > 0) warn(`${this.name} was too slow, and missed ${counted(dropped, "event")}.`);
    return { ...this.tally, dropped };
  }

  private async feed(sink: EventSink): Promise<void> {
    let turnEndsAt = 0;
    for await (const { event, isGap } of this.queue.read()) {
      try {
        await sink(event);
        if (!isGap) this.tally.delivered++;
      } catch (error) {
        if (!isGap && this.tally.failed++ === 0) this.tally.error = error;
      }
      if (performance.now() < turnEndsAt) continue;
      await nextTurn();
      turnEndsAt = performance.now() + LONGEST_TURN_MS;
    }
  }
}
