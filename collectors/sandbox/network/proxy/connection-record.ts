import type { Socket } from "node:net";
import type { EventDetail } from "@/lib/events/types";
import type { Verdict } from "@/lib/policy/attempt";
import type { Referee, Sighting } from "@/collectors/recorder/event-recorder";

const HOLD_MS = 500;

/** Makes one event of a connection. It is held briefly, so that a short one can carry its bytes. */
export class ConnectionRecord {
  private verdict: Verdict | undefined;
  private isRecorded = false;
  private timer: NodeJS.Timeout | undefined;
  private meter: { socket: Socket; sent: number; received: number } | undefined;

  constructor(
    private readonly referee: Referee,
    readonly sighting: Sighting,
  ) {}

  /** The verdict so far on an attempt that goes ahead. */
  hold(verdict: Verdict): void {
    this.verdict = verdict;
    this.timer ??= setTimeout(() => this.record(), HOLD_MS).unref();
  }

  /** Counts from here on, which leaves out a handshake with an upstream proxy. */
  measure(socket: Socket): void {
    this.meter = { socket, sent: socket.bytesWritten, received: socket.bytesRead - socket.readableLength };
  }

  /** Records a denial, and says whether the attempt goes ahead. If not, it replaces the event being held. */
  deny(verdict: Verdict, target = this.sighting.target, more: EventDetail = {}): boolean {
    const detail = { ...this.sighting.detail, ...more };
    const goesAhead = this.referee.rule({ ...this.sighting, target, detail }, verdict);
    this.verdict = undefined;
    this.isRecorded ||= goesAhead;
    if (!goesAhead) this.meter = undefined;
    return goesAhead;
  }

  finish(): void {
    clearTimeout(this.timer);
    if (!this.meter) return this.record();
    const { socket, sent, received } = this.meter;
    const bytes = { bytes_sent: socket.bytesWritten - sent, bytes_received: socket.bytesRead - received };
    const detail = { ...this.sighting.detail, ...bytes };
    if (!this.isRecorded && this.verdict?.allowed) {
      return this.referee.permit({ ...this.sighting, detail }, this.verdict);
    }
    this.record();
    const message = `Sent ${bytes.bytes_sent} bytes to ${this.sighting.target} and received ${bytes.bytes_received}.`;
    this.referee.note({ ...this.sighting, kind: "other", detail: { ...detail, op: "transfer", message } });
  }

  /** Without bytes, so repeats can fold. */
  private record(): void {
    if (this.isRecorded || !this.verdict) return;
    this.isRecorded = true;
    this.referee.rule({ ...this.sighting, detail: { ...this.sighting.detail } }, this.verdict);
  }
}
