import type { EventDetail, EventKind, Severity } from "@/lib/events/types";
import type { Fields } from "./values";

/** One thing that a source reports, with only what the source itself says of it. */
export interface RawEvent {
  kind: EventKind;
  target: string;
  ts?: string;
  /** The source's own decision. */
  allowed?: boolean;
  /** Only when the source says that it stopped the attempt. */
  blocked?: boolean;
  /** A resolver's connection that only asks the kernel for a route. */
  isRouteProbe?: boolean;
  severity?: Severity;
  rule?: string;
  count?: number;
  pid?: number;
  detail: EventDetail;
  /** Kept as `raw_detail.record`, so that no field is lost. */
  record?: Fields;
  /** RawEvents with the same host and run make one run. */
  host?: string;
  run?: string;
  /** An export's own number for the event, which shows the order of the file. */
  position?: number;
}

export type Action = Pick<RawEvent, "kind" | "target" | "isRouteProbe"> & { detail?: EventDetail };

export interface RawEventSink {
  rawEvent(rawEvent: RawEvent): void;
  bad(line: number, message: string): void;
  /** Kinds of activity of which the source says nothing. */
  unobserved(kinds: string[]): void;
}

/** Where a record is in its file. With keys, the line of that part of it, where that is known. */
export type LineOf = (...keys: string[]) => number;

export interface RecordFormat {
  recognises(record: Fields): boolean;
  /** Makes the reader of one file's records, which throws a `BadRecord` for one that it cannot use. */
  open(sink: RawEventSink): (record: Fields, lineOf: LineOf) => void;
}

/** A format in which each record is one raw event. */
export function oneEach(
  recognises: RecordFormat["recognises"],
  read: (record: Fields) => RawEvent,
): RecordFormat {
  return { recognises, open: (sink) => (record) => sink.rawEvent(read(record)) };
}
