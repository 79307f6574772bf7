import { z } from "zod";
import { runtime } from "@/lib/console/base/runtime";
import { PROGRESS_LINES, progressLines } from "@/lib/console/http/progress-lines";
import { operation, route } from "@/lib/console/http/route";
import { importListSchema, listEarlierImports } from "@/lib/console/ingest/earlier-imports";
import { importResultSchema, receiveUpload, uploadQuerySchema } from "@/lib/console/ingest/upload";
import { analysisIdSchema } from "@/lib/events/fields";
import { MAX_UPLOAD_BYTES } from "@/lib/events/imported";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List the digests of an analysis's imports",
      description: "`sandbox-audit import` uses them to send only what is new of a log that has grown.",
      access: ["collector", "reader"],
      query: z.object({ analysis_id: analysisIdSchema }),
      reply: importListSchema,
    },
    ({ ctx, query }) => listEarlierImports(ctx, query.analysis_id),
  ),
  POST: operation(
    {
      summary: "Import another tool's events",
      description:
        "The body is the file, plain or gzip. Sending it again adds nothing. With `Accept: application/jsonl` the reply is `{progress}` lines, and then `{result}` or `{problem}`.",
      access: ["collector", "reviewer"],
      query: uploadQuerySchema,
      bodyTypes: ["application/octet-stream"],
      maxBodyBytes: MAX_UPLOAD_BYTES,
      reply: importResultSchema,
      replyTypes: [PROGRESS_LINES],
    },
    async ({ ctx, query, upload, headers }) => {
      const store = await receiveUpload(ctx, query, upload, runtime().sealKeys);
      return headers.get("accept") === PROGRESS_LINES ? progressLines(store) : store();
    },
  ),
});
