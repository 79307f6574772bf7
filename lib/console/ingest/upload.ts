import { z } from "zod";
import { analysisIdSchema, textSchema } from "@/lib/events/fields";
import {
  IMPORT_FORMATS,
  MAX_UPLOAD_BYTES,
  type ImportProgress,
  type ImportResult,
} from "@/lib/events/imported";
import { ANALYSIS_STATUSES, SEVERITIES } from "@/lib/events/types";
import { UnreadableFile } from "@/lib/node/log-formats/error";
import type { ImportConfig } from "@/lib/node/log-formats/run-record";
import { stageFile, type StagedFile } from "@/lib/node/log-formats/stage";
import { storeFile, type SendBatch } from "@/lib/node/log-formats/store";
import { parsePolicy } from "@/lib/policy/parse/parse";
import { normalPath } from "@/lib/policy/recorded/recorded";
import { resolvePolicy } from "@/lib/policy/resolve";
import type { Context } from "../base/context";
import { countEvents } from "../base/count-events";
import { AppError } from "../base/errors";
import { perProcess } from "../base/per-process";
import { requireRole } from "../base/roles";
import type { SealKeys } from "../base/seal-keys";
import { getPolicy } from "../policies/get";
import { activeExceptions } from "../records/active-exceptions";
import { listEarlierImports } from "./earlier-imports";
import { storeBatch } from "./ingest";

/** A small gzip file can hold far more, and the console has other work to do. */
const LIMITS = { bytes: 4 * MAX_UPLOAD_BYTES, events: 5_000_000 };
const MAX_AT_ONCE = 4;
const RETRY_AFTER_SECONDS = 10;

const folderSchema = textSchema(1024)
  .startsWith("/", "expected an absolute path")
  .overwrite((path) => normalPath(path) ?? path);

export const uploadQuerySchema = z.object({
  analysis_id: analysisIdSchema,
  format: z.enum(IMPORT_FORMATS).optional().describe("Default: detected from the content."),
  name: textSchema(1024).optional().describe("The file's name, for the run's page."),
  policy: textSchema(64)
    .default("default")
    .describe("Supplies the verdicts and severities that the source lacks."),
  dry_run: z.stringbool().default(false).describe("Store the events, but open no review task."),
  observed_only: z
    .stringbool()
    .default(false)
    .describe("The source enforced nothing, so mark no event as blocked."),
  host: textSchema(255).optional().describe("For a source that names none."),
  home: folderSchema.optional().describe("A home folder, beside the usual ones."),
  scratch: folderSchema.optional().describe("Where the job was meant to write."),
});

export const importResultSchema: z.ZodType<ImportResult> = z.object({
  format: z.enum(IMPORT_FORMATS),
  events: z.int(),
  added: z.int(),
  duplicates: z.int(),
  by_severity: z.record(z.enum(SEVERITIES), z.int()),
  bad_line_count: z.int(),
  bad_lines: z.array(z.object({ line: z.int(), message: z.string() })).describe("The first hundred."),
  notes: z.array(z.string()),
  run_count: z.int(),
  runs: z.array(z.object({ id: z.guid(), host: z.string(), events: z.int() })).describe("The first hundred."),
  review_id: z.guid().nullable(),
  analysis_status: z.enum(ANALYSIS_STATUSES),
});

type Query = z.output<typeof uploadQuerySchema>;

/** Must be called, once: it also frees what the upload holds. */
type StoreUpload = (onProgress?: (progress: ImportProgress) => void) => Promise<ImportResult>;

/** Reads a file to its end and stores nothing, so that a refusal or a broken upload leaves no trace. */
export async function receiveUpload(
  ctx: Context,
  query: Query,
  bytes: AsyncIterable<Uint8Array>,
  sealKeys?: SealKeys,
): Promise<StoreUpload> {
  requireRole(ctx.actor, "collector", "reviewer");
  const uploads = perProcess("uploads", () => ({ open: 0 }));
  if (uploads.open >= MAX_AT_ONCE)
    throw new AppError(
      "rate_limited",
      "The console is busy with other imports. Try again.",
      RETRY_AFTER_SECONDS,
    );
  uploads.open++;
  const { file, importConfig } = await stage(ctx, query, bytes).catch((error: unknown) => {
    uploads.open--;
    throw error instanceof UnreadableFile ? new AppError("invalid", error.message) : error;
  });

  const send: SendBatch = async (run, events) =>
    countEvents(await storeBatch(ctx, { run, events }, sealKeys));
  return (onProgress) =>
    storeFile(file, importConfig, send, onProgress).finally(() => {
      uploads.open--;
      file.close();
    });
}

async function stage(
  ctx: Context,
  {
    analysis_id: analysisId,
    dry_run: dryRun,
    observed_only: observedOnly,
    format,
    host,
    home,
    scratch,
    ...query
  }: Query,
  bytes: AsyncIterable<Uint8Array>,
): Promise<{ file: StagedFile; importConfig: ImportConfig }> {
  const { name, hash, yaml, version } = await getPolicy(ctx, query.policy);
  const source = version === 0 ? "preset" : "console";
  const exceptions = await activeExceptions(ctx.db, { policy: name, source, analysisId });
  const policy = resolvePolicy(parsePolicy(yaml), exceptions);
  const { imports: earlier } = await listEarlierImports(ctx, analysisId);
  return {
    file: await stageFile(bytes, {
      format,
      policy,
      host,
      home,
      scratch,
      dryRun,
      observedOnly,
      earlier,
      limits: LIMITS,
    }),
    importConfig: {
      analysisId,
      fileName: query.name,
      dryRun,
      policy: { name, hash, yaml, version, source },
      exceptions,
      quarantineAt: policy.quarantine_at,
      home,
      scratch,
    },
  };
}
