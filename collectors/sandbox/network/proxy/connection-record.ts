import type { Socket } from "node:net";
import type { EventRecorder, RawEvent } from "@/collectors/recorder/event-recorder";
import type { EventDetail } from "@/lib/events/types";
import type { Decision } from "@/lib/policy/attempt";

const HOLD_MS = 500;

/** Makes one event of a connection. It is held briefly, so that a short one can carry its bytes. */
export class ConnectionRecord {
  private decision: Decision | undefined;
  private isRecorded = false;
  private timer: NodeJS.Timeout | undefined;
  private meter: { socket: Socket; sent: number; received: number } | undefined;

  constructor(
    private readonly recorder: EventRecorder,
    readonly rawEvent: RawEvent,
  ) {}

  /** The decision so far on an attempt that goes ahead. */
  hold(decision: Decision): void {
    this.decision = decision;
    this.timer ??= setTimeout(() => this.record(), HOLD_MS).unref();
  }

  /** Counts from here on, which leaves out a handshake with an upstream proxy. */
  measure(socket: Socket): void {
    this.meter = { socket, sent: socket.bytesWritten, received: socket.bytesRead - socket.readableLength };
  }

  /** Records a denial, and says whether the attempt goes ahead. If not, it replaces the event being held. */
  deny(decision: Decision, target = this.rawEvent.target, more: EventDetail = {}): boolean {
    const detail = { ...this.rawEvent.detail, ...more };
    const goesAhead = this.recorder.record({ ...this.rawEvent, target, detail }, decision);
    this.decision = undefined;
    this.isRecorded ||= goesAhead;
    if (!goesAhead) this.meter = undefined;
    return goesAhead;
  }

  finish(): void {
    clearTimeout(this.timer);
    if (!this.meter) return this.record();
    const { socket, sent, received } = this.meter;
    const bytes = { bytes_sent: socket.bytesWritten - sent, bytes_received: socket.bytesRead - received };
    const detail = { ...this.rawEvent.detail, ...bytes };
    if (!this.isRecorded && this.decision?.allowed) {
      return this.recorder.permit({ ...this.rawEvent, detail }, this.decision);
    }
    this.record();
    const message = `Sent ${bytes.bytes_sent} bytes to ${this.rawEvent.target} and received ${bytes.bytes_received}.`;
    this.recorder.note({ ...this.rawEvent, kind: "other", detail: { ...detail, op: "transfer", message } });
  }

  /** Without bytes, so repeats can fold. */
  private record(): void {
    if (this.isRecorded || !this.decision) return;
    this.isRecorded = true;
    this.recorder.record({ ...this.rawEvent, detail: { ...this.rawEvent.detail } }, this.decision);
  }
}
