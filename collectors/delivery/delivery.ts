import type { AnalysisStatus, AuditEvent } from "@/lib/events/types";
import { uptimeMs } from "@/lib/node/system/clock";
import { messageOf, UserError } from "@/lib/node/system/errors";
import type { RunRecord } from "@/lib/policy/run-record";
import type { Degradation } from "../recorder/event-recorder";
import { startBackgroundSender } from "./background";
import { backoffMs, mayPassSoon, retryAfterMs } from "./backoff";
import type { ConsoleConfig } from "./config";
import { HeldList } from "./held-list";
import { ownerOf } from "./identity";
import { deliverLeftovers } from "./leftovers";
import { Outbox } from "./outbox";
import { Sender, type SenderOptions } from "./sender";
import { WITHOUT_BULK } from "./spool";
import { StopSlot, type Stop } from "./stops";

export interface DeliveryOptions {
  config: ConsoleConfig;
  spoolFolder: string;
  run: RunRecord;
  /** For a run that may be stopped: what its stop is to carry beside the run's record. */
  withStop?: Pick<RunRecord, "entry_script">;
  /** Called with the console's first answer, and whenever that changes. */
  onStatus(status: AnalysisStatus): void;
  /** Called once for each kind of problem, and never from inside `append` or the constructor. */
  onProblem(message: string): void;
  /** Events were lost. The listener records that as an event, and so calls `append` before it returns. */
  onLoss?(loss: Degradation): void;
}

export interface DeliveryResult {
  /** Events that the console does not have, for whatever reason. */
  undelivered: number;
  /** Those of them that wait in the spool. */
  spooled: number;
}

const HEARTBEAT_MS = 2000;
/** Lets routine events gather, so that a busy job costs the console a few transactions a second. */
const LINGER_MS = 200;
const FINISH_WAIT_MS = 4000;
/** Fewer failures in a row than this are not worth a message. */
const QUIET_FAILURES = 3;

/** Carries one run's events to the console, through the spool. */
export class Delivery {
  private readonly outbox: Outbox;
  private readonly senderOptions: SenderOptions;
  private readonly stop = new AbortController();
  private readonly reported = new Set<string>();
  /** Resolves to whether the final run record was delivered. */
  private readonly sending: Promise<boolean>;
  private readonly slot: StopSlot | undefined;
  private stopRecord: Stop | undefined;
  private presenting: Promise<unknown> | undefined;
  /** Resolves to whether something is still to be delivered. */
  private leftovers: Promise<boolean> | undefined;
  private holdsVersion: string | undefined;
  private finishing: Promise<DeliveryResult> | undefined;
  private finalRun: RunRecord | undefined;
  private status: AnalysisStatus | undefined;
  private undelivered = 0;
  /** The run is over, and its last event has said how many were lost. */
  private areLossesCounted = false;
  /** Send without lingering. Starts true, to announce the run. */
  private hurry = true;
  private sentAt = 0;
  private failure: { error: unknown; count: number; retryAt: number; notBefore: number } | undefined;
  private wake: (() => void) | undefined;

  /** Throws when a stop could not be recorded, and the job must therefore not start. */
  constructor(private readonly options: DeliveryOptions) {
    const { config, spoolFolder, run, withStop } = options;
    const owner = ownerOf(spoolFolder, config);
    try {
      this.slot = withStop && new StopSlot(spoolFolder, owner, { ...run, ...withStop });
    } catch (error) {
      throw new UserError(
        `The job was not started, because a stop could not be recorded in ${spoolFolder}: ${messageOf(error)}. Make room there, or set SANDBOX_AUDIT_HOME to a folder that you can write.`,
      );
    }
    this.holdsVersion = owner.console_id && new HeldList(spoolFolder, owner.console_id).version;
    this.senderOptions = { config, spoolFolder, signal: this.stop.signal, report: this.report.bind(this) };
    this.outbox = new Outbox(options, (cause) => {
      const consequence = "Events are held in memory instead, and some may be lost.";
      this.report("disk", `Cannot use the spool in ${spoolFolder}: ${cause}. ${consequence}`);
    });
    this.sending = this.sendUntilFinished();
  }

  /** Holds the analysis on this machine, and tells the console at once, past any batch that is on its way. */
  recordStop(violation: AuditEvent): void {
    this.stopRecord = this.slot?.fill(violation, (error) =>
      this.report("stop", `The stop could not be written on this machine: ${messageOf(error)}`),
    );
    this.presentStop();
  }

  private presentStop(): void {
    const { config, spoolFolder } = this.options;
    const { stopRecord } = this;
    if (!stopRecord || stopRecord.isStored) return;
    // A failure is not reported here, because the run's ordinary batches meet and report the same one.
    this.presenting ??= stopRecord.present(config, ownerOf(spoolFolder, config), this.stop.signal).then(
      () => (this.stopRecord = undefined),
      () => (this.presenting = undefined),
    );
  }

  /** Takes serialised events in `seq` order. They are on disk when it returns, and synced if `urgent`. */
  append(eventLines: string[], urgent: boolean): void {
    this.undelivered += eventLines.length;
    const wasEmpty = this.outbox.isEmpty;
    const hadLost = this.outbox.losses.total > 0;
    this.outbox.add(eventLines, urgent);
    if (this.finalRun) {
      this.recordEnd({ ...this.finalRun, last_seq: (this.finalRun.last_seq ?? 0) + eventLines.length });
    } else if (!hadLost && this.outbox.losses.total > 0) {
      // Report the loss now: a collector that is killed never reaches the count at the end of the run.
      const message = "The spool has no room, so events are being lost, the routine ones first.";
      queueMicrotask(() => this.options.onLoss?.({ id: "spool_full", message }));
    }
    this.hurry ||= urgent;
    if (urgent || wasEmpty) this.wake?.();
  }

  /** Waits a few seconds at most, and leaves the rest in the spool. */
  finish(finalRun: RunRecord): Promise<DeliveryResult> {
    return (this.finishing ??= this.finishOnce(finalRun));
  }

  private async finishOnce(finalRun: RunRecord): Promise<DeliveryResult> {
    this.recordEnd(finalRun);
    if (this.failure) this.failure = { ...this.failure, count: 0, retryAt: 0 };
    this.wake?.();

    const deadline = setTimeout(() => {
      this.stop.abort();
      this.wake?.();
    }, FINISH_WAIT_MS);
    const delivered = await this.sending;
    if (!delivered) {
      this.outbox.emptyMemory();
      this.countLosses();
    }
    this.outbox.close(delivered);
    const [areOthersLeft] = await Promise.all([this.leftovers, this.presenting]);
    clearTimeout(deadline);
    this.slot?.close();

    if (!delivered) {
      const slow = `The console at ${this.options.config.url} did not take the whole run in time.`;
      this.report("unreachable", this.failure ? messageOf(this.failure.error) : slow);
    }
    if (!delivered || areOthersLeft || this.stopRecord) this.handOver();
    return { undelivered: this.undelivered, spooled: delivered ? 0 : this.outbox.spooled };
  }

  private handOver(): void {
    try {
      const rest = "`sandbox-audit flush`, or the next run, sends what the spool holds.";
      const isSending = startBackgroundSender(this.options.spoolFolder, this.options.config);
      if (this.undelivered > 0)
        this.report(
          "rest",
          isSending ? "The rest of this run is being sent in the background, for up to an hour." : rest,
        );
    } catch (error) {
      this.report(
        "rest",
        `Cannot send the rest in the background: ${messageOf(error)}. Run \`sandbox-audit flush\`.`,
      );
    }
  }

  private recordEnd(finalRun: RunRecord): void {
    this.finalRun = finalRun;
    this.outbox.recordEnd(finalRun);
  }

  private countLosses(): void {
    const { losses } = this.outbox;
    if (!this.areLossesCounted && losses.total > 0) {
      this.options.onLoss?.({ id: "events_lost", message: losses.describe() });
    }
    this.areLossesCounted = true;
  }

  private async sendUntilFinished(): Promise<boolean> {
    const sender = new Sender(this.senderOptions);
    while (await this.waitUntilDue()) {
      const { finalRun } = this;
      try {
        if (await this.sendNext(sender)) return true;
        this.failure = undefined;
      } catch (error) {
        if (this.stop.signal.aborted) break;
        this.noteFailure(error);
        if (finalRun && (!mayPassSoon(error) || retryAfterMs(error) > FINISH_WAIT_MS)) break;
      }
    }
    return false;
  }

  /** Resolves to true when that was the run's last batch. */
  private async sendNext(sender: Sender): Promise<boolean> {
    // Count losses only once the memory queue is empty, since the events in it can still be lost.
    if (this.finalRun && !this.outbox.hasUnspooled) this.countLosses();
    const batch = this.outbox.next(sender.maxBytes);
    const finalRun = batch.isLast && this.areLossesCounted ? this.finalRun : undefined;
    this.hurry = !batch.isLast;
    this.sentAt = uptimeMs();

    // The console keeps what it was first sent, so heartbeats need not repeat the bulky parts.
    const { run } = this.options;
    const current = this.status ? { ...run, ...WITHOUT_BULK } : run;
    const receipt = await sender.send(finalRun ?? current, batch);
    if (!receipt) {
      this.hurry = true;
      return false;
    }
    if (!batch.isCopy) this.undelivered -= receipt.stored;
    if (receipt.status) this.noteAnswer(receipt.status, receipt.holdsVersion);
    return finalRun !== undefined && this.outbox.isEmpty;
  }

  private noteAnswer(status: AnalysisStatus, holdsVersion: string | undefined): void {
    this.presentStop();
    // The console is up, so this is the moment for what earlier collectors could not deliver.
    const earlier = this.leftovers;
    if (!earlier || holdsVersion !== this.holdsVersion) {
      this.holdsVersion = holdsVersion;
      this.leftovers = (earlier ?? Promise.resolve()).then(() => this.catchUp());
    }
    if (status === this.status) return;
    this.status = status;
    this.options.onStatus(status);
  }

  /** Refreshes the list of held analyses, and delivers what others have left. */
  private async catchUp(): Promise<boolean> {
    try {
      return (await deliverLeftovers(this.senderOptions)).isUnfinished;
    } catch (error) {
      this.report("leftovers", `Cannot deliver earlier runs from the spool: ${messageOf(error)}`);
      return false;
    }
  }

  private noteFailure(error: unknown): void {
    const count = (this.failure?.count ?? 0) + 1;
    this.failure = {
      error,
      count,
      retryAt: uptimeMs() + backoffMs(count),
      notBefore: uptimeMs() + retryAfterMs(error),
    };
    if (count >= QUIET_FAILURES) this.report("unreachable", messageOf(error));
  }

  /** Resolves to false when time is up. */
  private async waitUntilDue(): Promise<boolean> {
    while (!this.stop.signal.aborted) {
      const delay = this.dueAt() - uptimeMs();
      if (delay <= 0) return true;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, delay).unref();
        this.wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    return false;
  }

  private dueAt(): number {
    if (this.failure) return Math.max(this.failure.retryAt, this.failure.notBefore);
    if (this.hurry || this.finalRun) return 0;
    return this.sentAt + (this.outbox.isEmpty ? HEARTBEAT_MS : LINGER_MS);
  }

  private report(kind: string, message: string): void {
    if (this.reported.has(kind)) return;
    this.reported.add(kind);
    // Deferred, because the listener may well record the problem as an event and so call `append`.
    queueMicrotask(() => this.options.onProblem(message));
  }
}
