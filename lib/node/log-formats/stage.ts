import { createHash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { hasImportTime, type EarlierImport, type ImportFormat } from "@/lib/events/imported";
import type { Observation, Severity } from "@/lib/events/types";
import type { Policy } from "@/lib/policy/resolve";
import { UnreadableFile } from "./error";
import { Judge, type Folders } from "./judge";
import { addToPart, emptyPart, MAX_PARTS, Parts, type Part } from "./parts";
import type { RawEvent } from "./raw-event";
import type { Reading } from "./read";
import { readFile } from "./read-file";
import { scrub, scrubText } from "./scrub";
import { Spool } from "./spool";
import { isFields } from "./values";

const DIGEST_LENGTH = 32;
const EVENTS_A_TURN = 2000;

export interface StageOptions extends Folders {
  format?: ImportFormat;
  policy: Policy;
  /** For a source that names none. */
  host?: string;
  dryRun?: boolean;
  /** The source enforced nothing, whatever its records say. Tetragon in monitor mode names actions that it skips. */
  observedOnly?: boolean;
  /** The analysis's other imports. */
  earlier?: EarlierImport[];
  limits?: { bytes: number; events: number };
  onEvent?(count: number): void;
}

export interface StagedEvent {
  part: number;
  event: Observation;
  /** Its length as JSON. */
  size: number;
}

/** A file that has been read to its end, redacted and judged. Nothing of it is stored yet. */
export interface StagedFile extends Reading {
  /** Computed from the file's events, so that it depends neither on how the file was saved nor on the policy. */
  digest: string;
  /** Stays the same as a log with times grows. For any other file it is `digest`. */
  log: string;
  events: number;
  bySeverity: Record<Severity, number>;
  /** The events at its start that an earlier import has stored. `parts` and `read` leave them out. */
  skipped: number;
  /** The earlier import of this very file. */
  repeats: EarlierImport | undefined;
  parts: Part[];
  /** Oldest first. */
  read(): Generator<StagedEvent>;
  close(): void;
}

/** A run's id comes from the whole file, which a pipe gives only once: hence the spool. */
export async function stageFile(
  bytes: AsyncIterable<Uint8Array>,
  options: StageOptions,
): Promise<StagedFile> {
  const stage = new Stage(options);
  try {
    const how = { format: options.format, maxBytes: options.limits?.bytes };
    return await stage.finish(await readFile(bytes, how, (rawEvent) => stage.take(rawEvent)));
  } catch (error) {
    stage.spool.close();
    throw error;
  }
}

class Stage {
  readonly spool = new Spool();
  private readonly importedAt = new Date().toISOString();
  private readonly hash = createHash("sha256");
  private readonly bySeverity = { info: 0, low: 0, medium: 0, high: 0, critical: 0 };
  private readonly judge: Judge;
  private readonly parts: Parts;
  /** A dry run opened no task, so it does not stand for a real import. */
  private readonly earlier: EarlierImport[];
  private readonly earlierLengths: Set<number>;
  private events = 0;
  private untimed = 0;
  private longestKnownStart = 0;
  private timedStart: string | undefined;
  private first: RawEvent | undefined;
  private last: RawEvent | undefined;

  constructor(private readonly options: StageOptions) {
    this.judge = new Judge(options.policy, options);
    this.parts = new Parts(options.host);
    this.earlier = (options.earlier ?? []).filter(({ dry_run }) => options.dryRun || !dry_run);
    this.earlierLengths = new Set(this.earlier.map(({ events }) => events));
  }

  take(rawEvent: RawEvent): void {
    const { limits, onEvent } = this.options;
    if (this.events === limits?.events)
      throw new UnreadableFile(
        `The file is over the limit of ${limits.events} events. Use sandbox-audit import.`,
      );
    // Two runs with no times can begin alike, so only a timed log counts as having grown.
    if (this.untimed === 0 && this.earlierLengths.has(this.events) && this.findEarlier())
      this.longestKnownStart = this.events;

    const { kind, ts, count = 1, pid } = rawEvent;
    const target = scrubText(rawEvent.target);
    const { record: inner, ...own } = rawEvent.detail;
    const record = isFields(inner) ? { ...inner, ...rawEvent.record } : (rawEvent.record ?? inner);
    // Apart, so that a huge record cannot crowd out what the pages show.
    const detail = { ...scrub(own), ...scrub({ record }) };
    const said = [rawEvent.allowed, rawEvent.blocked, rawEvent.severity, rawEvent.rule, rawEvent.host];
    this.hash.update(JSON.stringify([kind, target, ts, count, pid, said, detail]));

    const { decision, rule, ...judgement } = this.judge.judge(rawEvent);
    if (decision) detail.judged_by = "policy";
    if (decision?.entry && !decision.allowed) detail.rule_entry = decision.entry;
    if (this.options.observedOnly) {
      judgement.blocked = false;
      delete detail.killed;
    }
    if (!ts) detail.time_source = "import";
    const event: Observation = {
      ts: ts ?? this.importedAt,
      kind,
      path_or_addr: target,
      ...judgement,
      count,
      pid,
      rule: rule && scrubText(rule),
      raw_detail: detail,
    };
    const part = this.parts.of(rawEvent);
    addToPart(part, event, this.options);
    this.spool.add(JSON.stringify([part.index, event]));
    this.bySeverity[event.severity]++;
    if (hasImportTime(event)) this.untimed++;
    if (this.events === 0 && this.untimed === 0) this.timedStart = this.digest();
    this.first ??= rawEvent;
    this.last = rawEvent;
    this.events++;
    onEvent?.(this.events);
  }

  async finish(reading: Reading): Promise<StagedFile> {
    const { events, bySeverity, spool } = this;
    const [fault] = reading.badLines.first;
    if (events === 0 && fault)
      throw new UnreadableFile(
        `No event could be read as ${reading.format}. Line ${fault.line}: ${fault.message}`,
      );
    // With no events to tell them apart, two sources' files would pass for one.
    if (events === 0) this.hash.update(JSON.stringify([reading.format, reading.unobserved]));
    const repeats = this.findEarlier();
    const skipped = Math.min(repeats?.skipped ?? this.longestKnownStart, Math.max(events - 1, 0));
    const backwards = this.isNewestFirst();
    const read = (): Generator<StagedEvent> => readSpool(spool, events, skipped, backwards);
    const parts =
      events === 0 ? [this.quietPart()] : skipped > 0 ? await this.recount(read()) : this.parts.all;
    const notes = [...reading.notes, ...this.notesOn(reading)];
    const close = (): void => spool.close();
    return {
      ...reading,
      notes,
      digest: this.digest(),
      log: this.timedStart ?? this.digest(),
      events,
      bySeverity,
      skipped,
      repeats,
      parts,
      read,
      close,
    };
  }

  private digest(): string {
    return this.hash.copy().digest("hex").slice(0, DIGEST_LENGTH);
  }

  private findEarlier(): EarlierImport | undefined {
    const digest = this.digest();
    return this.earlier.find((earlier) => earlier.digest === digest);
  }

  private isNewestFirst(): boolean {
    const { first, last } = this;
    if (first?.position === undefined || last?.position === undefined) return false;
    return first.ts === last.ts ? first.position > last.position : (first.ts ?? "") > (last.ts ?? "");
  }

  private quietPart(): Part {
    return { ...this.parts.of({}), startedAt: this.importedAt, finishedAt: this.importedAt };
  }

  private async recount(events: Iterable<StagedEvent>): Promise<Part[]> {
    const parts = this.parts.all.map(({ index, host }) => emptyPart(index, host));
    let count = 0;
    for (const { part: index, event } of events) {
      const part = parts[index];
      if (part) addToPart(part, event, this.options);
      if (++count % EVENTS_A_TURN === 0) await nextTurn();
    }
    return parts.filter((part) => part.events > 0);
  }

  private notesOn({ unobserved }: Reading): string[] {
    const which = this.untimed === this.events ? "the events" : `${this.untimed} of the events`;
    return [
      this.untimed > 0 && `The source gives no time for ${which}, so the import's is used.`,
      unobserved.length > 0 && `Not observed, which does not mean clean: ${unobserved.join(", ")}.`,
      this.parts.all.length === MAX_PARTS &&
        `The hosts and runs after the first ${MAX_PARTS - 1} share one run.`,
    ].filter((note) => note !== false);
  }
}

function* readSpool(
  spool: Spool,
  events: number,
  skipped: number,
  backwards: boolean,
): Generator<StagedEvent> {
  let read = 0;
  for (const line of spool.lines(backwards)) {
    const place = backwards ? events - ++read : read++;
    if (place < skipped) continue;
    const [part, event]: [number, Observation] = JSON.parse(line);
    yield { part, event, size: line.length };
  }
}
