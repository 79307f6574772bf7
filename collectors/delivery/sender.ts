import { promisify } from "node:util";
import type { AnalysisStatus } from "@/lib/events/types";
import { byteLengthOf, printable } from "@/lib/node/net/console-client";
import type { RunRecord } from "@/lib/policy/run-record";
import { ingestBody, postBatch } from "./client";
import { spoolCapOf, type ConsoleConfig } from "./config";
import { ConsoleError } from "./request";
import type { Batch } from "./segments";
import { setAside } from "./set-aside";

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
  holdsVersion?: string;
}

const TOO_LARGE = 413;
const BATCH_AT_FAULT = new Set([400, 409, 422]);
const MAYBE_UNREAD = new Set([400, 415, 422]);
const COMPRESS_FROM_BYTES = 32 * 1024;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** A bad token, URL or proxy can be put right, so those batches are kept. */
function isRefusedForGood({ detail: { status = 0, isOwnWord = false } }: ConsoleError): boolean {
  return status === TOO_LARGE || (isOwnWord && BATCH_AT_FAULT.has(status));
}

async function compress(body: Buffer[]): Promise<Buffer> {
  const whole = Buffer.concat(body);
  const { gzip, constants } = await import("node:zlib");
  return promisify(gzip)(whole, { level: constants.Z_BEST_SPEED });
}

/** Makes one attempt at a batch, and settles it unless a later attempt could do better. */
export class Sender {
  /** Shrinks when the console, or a proxy before it, finds a batch too large. */
  maxBytes = 2 * 2 ** 20;

  private compresses: boolean;

  constructor(private readonly options: SenderOptions) {
    // Over loopback, compressing takes longer than sending.
    this.compresses = !LOOPBACK.test(new URL(options.config.url).hostname);
  }

  /** Undefined when the batch should be read again, smaller. Throws when it should be tried again later. */
  async send(run: RunRecord, batch: Batch): Promise<Receipt | undefined> {
    const body = ingestBody(run, batch.parts);
    let receipt: Receipt = { stored: 0 };
    try {
      receipt = await this.post(run, body, batch.count);
    } catch (error) {
      if (!(error instanceof ConsoleError) || !isRefusedForGood(error)) throw error;
      if (error.detail.status === TOO_LARGE && batch.parts.length > 1) {
        this.maxBytes = Math.min(this.maxBytes, byteLengthOf(body)) / 2;
        return undefined;
      }
      if (batch.count === 0 && !run.finished_at) this.options.report("heartbeat", error.message);
      else this.keep(run, "refused", error.message, Buffer.concat(body));
    }

    if (batch.damaged.length > 0) {
      this.keep(
        run,
        "damaged",
        `Part of the spool of run ${run.id} is damaged.`,
        Buffer.concat(batch.damaged),
      );
    }
    batch.acknowledge();
    return receipt;
  }

  private async post(run: RunRecord, body: Buffer[], count: number): Promise<Receipt> {
    const { rejected, analysis_status, holds_version } = await this.postCompressed(body);
    if (rejected.length > 0) {
      const { events } = JSON.parse(Buffer.concat(body).toString()) as { events: unknown[] };
      const refused = { run, events: rejected.map(({ index }) => events[index]) };
      const cause = printable(String(rejected[0]?.message));
      const message = `The console rejected ${rejected.length} of ${count} events (${cause}).`;
      this.keep(run, "rejected", message, Buffer.from(JSON.stringify(refused)));
    }
    return { stored: count - rejected.length, status: analysis_status, holdsVersion: holds_version };
  }

  /** A server that cannot read gzip answers as if the batch were invalid, so retry uncompressed before giving up. */
  private async postCompressed(body: Buffer[]): ReturnType<typeof postBatch> {
    const { config, signal } = this.options;
    if (!this.compresses || byteLengthOf(body) < COMPRESS_FROM_BYTES)
      return postBatch(config, body, { signal });
    try {
      return await postBatch(config, [await compress(body)], { signal, encoding: "gzip" });
    } catch (error) {
      if (!(error instanceof ConsoleError) || !MAYBE_UNREAD.has(error.detail.status ?? 0)) throw error;
      this.compresses = false;
      return postBatch(config, body, { signal });
    }
  }

  private keep(
    run: RunRecord,
    kind: "refused" | "rejected" | "damaged",
    message: string,
    content: Buffer,
  ): void {
    const { spoolFolder, config, report } = this.options;
    const spool = { folder: spoolFolder, maxBytes: spoolCapOf(config) };
    const { outcome, sentence } = setAside(spool, run.id, kind === "damaged" ? kind : "json", content);
    // Each kind of problem is reported once. Including the outcome lets a later, worse outcome be reported too.
    report(`${kind}, ${outcome}`, `${message} ${sentence}`);
  }
}
