import type { ImportProgress, ImportResult } from "@/lib/events/imported";
import type { AuditEvent, IngestReply } from "@/lib/events/types";
import type { RunRecord } from "@/lib/policy/run-record";
import type { Part } from "./parts";
import { runRecordOf, type ImportConfig } from "./run-record";
import type { StagedFile } from "./stage";

const MAX_WAITING_EVENTS = 2000;
/** In characters. No batch of this size holds more JSON values than the console takes. */
const MAX_WAITING_SIZE = 2 ** 20;
/** Well within the time after which the console takes a run for cut off. */
const HEARTBEAT_MS = 20_000;
const MAX_RUNS_LISTED = 100;

export type SendBatch = (run: RunRecord, events: AuditEvent[]) => Promise<IngestReply>;

interface Outgoing {
  part: Part;
  waiting: AuditEvent[];
  lastSeq: number;
  sentAt?: number;
}

/** Stores a staged file as ordinary batches, so that whatever holds for a collector's events holds for these. */
export async function storeFile(
  file: StagedFile,
  importConfig: ImportConfig,
  send: SendBatch,
  onProgress?: (progress: ImportProgress) => void,
): Promise<ImportResult> {
  const result = emptyResultOf(file, importConfig);
  const progress = { stored: file.skipped, total: file.events };
  const open = new Map(
    file.parts.map((part): [number, Outgoing] => [part.index, { part, waiting: [], lastSeq: 0 }]),
  );

  async function sendWaiting(outgoing: Outgoing, isLast: boolean): Promise<void> {
    const { part, waiting } = outgoing;
    const ending = isLast && { finished_at: part.finishedAt, last_seq: part.events };
    const reply = await send({ ...runRecordOf(file, part, importConfig), ...ending }, waiting);
    const [refused] = reply.rejected;
    if (refused) throw new Error(`The console refused an event: ${refused.message}`);
    result.added += reply.accepted;
    result.duplicates -= reply.accepted;
    result.analysis_status = reply.analysis_status;
    result.review_id = reply.review_id ?? result.review_id;
    progress.stored += waiting.length;
    Object.assign(outgoing, { waiting: [], sentAt: Date.now() });
    if (isLast) open.delete(part.index);
    onProgress?.({ ...progress });
  }

  let [count, size] = [0, 0];
  // A file that is stored already needs only the empty last batches, whose replies name its task.
  for (const staged of file.repeats ? [] : file.read()) {
    const outgoing = open.get(staged.part);
    if (!outgoing) throw new Error("An import has more events than were counted.");
    outgoing.waiting.push({ seq: ++outgoing.lastSeq, ...staged.event });
    size += staged.size;
    if (++count < MAX_WAITING_EVENTS && size < MAX_WAITING_SIZE) continue;
    [count, size] = [0, 0];
    for (const each of open.values()) {
      const isDue = each.waiting.length > 0 || Date.now() - (each.sentAt ?? Infinity) > HEARTBEAT_MS;
      // The last run ends after all the others, which tells the console that the import is whole.
      const ends = each.lastSeq === each.part.events && each.part !== file.parts.at(-1);
      if (isDue) await sendWaiting(each, ends);
    }
  }
  for (const each of open.values()) await sendWaiting(each, true);
  return result;
}

function emptyResultOf(file: StagedFile, importConfig: ImportConfig): ImportResult {
  return {
    format: file.format,
    events: file.events,
    added: 0,
    duplicates: file.events,
    by_severity: file.bySeverity,
    bad_line_count: file.badLines.count,
    bad_lines: file.badLines.first,
    notes: file.notes,
    run_count: file.parts.length,
    runs: file.parts.slice(0, MAX_RUNS_LISTED).map((part) => ({
      id: runRecordOf(file, part, importConfig).id,
      host: part.host,
      events: part.events,
    })),
    review_id: null,
    analysis_status: "active",
  };
}
