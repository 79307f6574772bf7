import type { AnalysisStatus, RunRecord } from "@/lib/events/types";
import { ingestBody, postBatch } from "./client";
import type { ConsoleConfig } from "./config";
import { byteLengthOf, ConsoleError, printable } from "./request";
import type { Batch } from "./segments";
import { setAside } from "./spool";

export interface SenderOptions {
  config: ConsoleConfig;
  spoolFolder: string;
  signal?: AbortSignal;
  /** Problems of one kind tend to repeat with every batch. */
  report(kind: string, message: string): void;
}

export interface Receipt {
  /** How many of the batch's events the console has. */
  stored: number;
  status?: AnalysisStatus;
}

const TOO_LARGE = 413;
/** The batch itself is at fault. A bad token or URL can be put right, so those batches are kept. */
const REFUSED_FOR_GOOD = new Set([400, 409, TOO_LARGE, 422]);

/** Makes one attempt at a batch, and settles it unless a later attempt could do better. */
export class Sender {
  /** Shrinks when the console, or a proxy before it, finds a batch too large. */
  maxBytes = 2 * 2 ** 20;

  constructor(private readonly options: SenderOptions) {}

  /** Undefined when the batch should be read again, smaller. Throws when it should be tried again later. */
  async send(run: RunRecord, batch: Batch): Promise<Receipt | undefined> {
    const body = ingestBody(run, batch.parts);
    let receipt: Receipt = { stored: 0 };
    try {
      receipt = await this.post(run, body, batch.count);
    } catch (error) {
      if (!(error instanceof ConsoleError) || !REFUSED_FOR_GOOD.has(error.detail.status ?? 0)) throw error;
      if (error.detail.status === TOO_LARGE && batch.parts.length > 1) {
        this.maxBytes = Math.min(this.maxBytes, byteLengthOf(body)) / 2;
        return undefined;
      }
      const isHeartbeat = batch.count === 0 && !run.finished_at;
      const kept = isHeartbeat ? "" : ` The batch is kept in ${this.keep(run, "json", Buffer.concat(body))}.`;
      this.options.report(isHeartbeat ? "heartbeat" : "refused", error.message + kept);
    }

    if (batch.damaged.length > 0) {
      const file = this.keep(run, "damaged", Buffer.concat(batch.damaged));
      this.options.report("damaged", `Part of the spool of run ${run.id} is damaged. It is kept in ${file}.`);
    }
    batch.acknowledge();
    return receipt;
  }

  private async post(run: RunRecord, body: Buffer[], count: number): Promise<Receipt> {
    const { rejected, analysis_status } = await postBatch(this.options.config, body, this.options.signal);
    if (rejected.length > 0) {
      const { events } = JSON.parse(Buffer.concat(body).toString()) as { events: unknown[] };
      const kept = { run, events: rejected.map(({ index }) => events[index]) };
      const file = this.keep(run, "json", Buffer.from(JSON.stringify(kept)));
      const cause = printable(String(rejected[0]?.message));
      this.options.report(
        "rejected",
        `The console rejected ${rejected.length} of ${count} events (${cause}). They are kept in ${file}.`,
      );
    }
    return { stored: count - rejected.length, status: analysis_status };
  }

  private keep(run: RunRecord, extension: string, content: Buffer): string {
    return setAside(this.options.spoolFolder, run.id, extension, content);
  }
}
