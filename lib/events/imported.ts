import type { AnalysisStatus, Severity } from "./types";

export const IMPORT_FORMATS = [
  "jsonl",
  "goccia",
  "koda",
  "violations",
  "assay",
  "tetragon",
  "falco",
] as const;
export type ImportFormat = (typeof IMPORT_FORMATS)[number];

export const SOURCE_NAMES: Record<ImportFormat, string> = {
  jsonl: "a Sandbox Audit log",
  goccia: "GocciaScript",
  koda: "Koda",
  violations: "a violations block",
  assay: "Assay",
  tetragon: "Tetragon",
  falco: "Falco",
};

/** The `isolation` of an imported run. A label would not do, since `run --label` can set any. */
export const IMPORTED = "imported";
export const UNKNOWN_HOST = "unknown";
export const MAX_UPLOAD_BYTES = 2 ** 30;

/** The labels in which an imported run says where it came from. Pages put them into words. */
export const IMPORT_LABEL_PREFIX = "import.";
export const IMPORT_LABELS = {
  /** Of the file's events. */
  digest: "import.digest",
  /** The same for each import of one log as it grows. */
  log: "import.log",
  /** On the run that is sent to its end last. */
  last: "import.last",
  /** In the whole file. */
  events: "import.events",
  /** How many of those an earlier import of the file's start had stored. */
  skipped: "import.skipped",
  runs: "import.runs",
  badLines: "import.bad_lines",
  /** This run's events that have the import's time. */
  untimed: "import.untimed",
  /** What the source says that it did not watch. */
  unobserved: "import.unobserved",
} as const;

export function isImported(run: { isolation?: string | null }): boolean {
  return run.isolation === IMPORTED;
}

export function sourceNameOf({ labels }: { labels: Record<string, string> }): string {
  const format = IMPORT_FORMATS.find((name) => name === labels.source);
  return format ? SOURCE_NAMES[format] : "another tool";
}

interface LabelledRun {
  isolation: string | null;
  labels: Record<string, string>;
  last_seq: number | null;
}

/** A run's labels, without those in which an import stores its own figures. */
export function shownLabelsOf(run: LabelledRun): [string, string][] {
  return Object.entries(run.labels).filter(
    ([key]) => !(isImported(run) && key.startsWith(IMPORT_LABEL_PREFIX)),
  );
}

export function hasOnlyImportTimes(run: LabelledRun): boolean {
  return isImported(run) && Number(run.labels[IMPORT_LABELS.untimed]) === run.last_seq;
}

/** The source gave the event no time. */
export function hasImportTime({ raw_detail }: { raw_detail?: { [key: string]: unknown } }): boolean {
  return raw_detail?.time_source === "import";
}

/** An import of which every run is stored whole. */
export interface EarlierImport {
  digest: string;
  events: number;
  skipped: number;
  dry_run: boolean;
}

export interface BadLine {
  line: number;
  message: string;
}

export interface ImportResult {
  format: ImportFormat;
  /** In the file. `added` and `duplicates` sum to it. */
  events: number;
  added: number;
  duplicates: number;
  by_severity: Record<Severity, number>;
  bad_line_count: number;
  /** The first hundred. */
  bad_lines: BadLine[];
  /** Sentences on what the source left out, and what was assumed. */
  notes: string[];
  run_count: number;
  /** The first hundred. */
  runs: { id: string; host: string; events: number }[];
  review_id: string | null;
  analysis_status: AnalysisStatus;
}

export interface ImportProgress {
  stored: number;
  total: number;
}
