import { createHash } from "node:crypto";
import { IMPORT_LABELS, IMPORTED } from "@/lib/events/imported";
import type { Severity } from "@/lib/events/types";
import type { RunRecord } from "@/lib/policy/run-record";
import type { Folders } from "./judge";
import type { Part } from "./parts";
import { scrubText } from "./scrub";
import type { StagedFile } from "./stage";

const MAX_NAME_LENGTH = 255;

/** What the person who imports a file says of it. */
export interface ImportConfig extends Folders, Pick<RunRecord, "policy" | "exceptions"> {
  analysisId: string;
  fileName?: string;
  dryRun: boolean;
  quarantineAt: Severity;
  labels?: Record<string, string>;
}

/** A version 8 UUID, the kind that is made from a hash of one's own choosing. */
function uuidFrom(identity: unknown[]): string {
  const hex = createHash("sha256").update(JSON.stringify(identity)).digest("hex");
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
}

/** The same events in the same analysis make the same run, whoever sends them and however. */
export function runRecordOf(file: StagedFile, part: Part, importConfig: ImportConfig): RunRecord {
  const mode = (file.repeats?.dry_run ?? importConfig.dryRun) ? "dry-run" : "enforce";
  const name = importConfig.fileName && scrubText(importConfig.fileName, MAX_NAME_LENGTH);
  const counts = {
    [IMPORT_LABELS.events]: file.events,
    [IMPORT_LABELS.runs]: file.parts.length,
    [IMPORT_LABELS.skipped]: file.skipped,
    [IMPORT_LABELS.badLines]: file.badLines.count,
    [IMPORT_LABELS.untimed]: part.untimed,
  };
  return {
    id: uuidFrom([importConfig.analysisId, mode, file.digest, file.skipped, part.index]),
    analysis_id: importConfig.analysisId,
    command: ["import", name || "-"],
    host: part.host,
    mode,
    started_at: part.startedAt,
    isolation: IMPORTED,
    policy: importConfig.policy,
    exceptions: importConfig.exceptions,
    quarantine_at: importConfig.quarantineAt,
    home: part.home ?? importConfig.home,
    scratch: part.scratch ?? importConfig.scratch,
    labels: {
      ...importConfig.labels,
      source: file.format,
      ...Object.fromEntries(Object.entries(counts).map(([label, count]) => [label, String(count)])),
      [IMPORT_LABELS.digest]: file.digest,
      [IMPORT_LABELS.log]: file.log,
      ...(part === file.parts.at(-1) && { [IMPORT_LABELS.last]: "true" }),
      ...(file.unobserved.length > 0 && { [IMPORT_LABELS.unobserved]: file.unobserved.join(", ") }),
    },
  };
}
