import { eventPageSchema, listEvents } from "@/lib/audit/list-events";
import { eventQuerySchema } from "@/lib/events/filters";
import { batchSchema, ingestReplySchema, MAX_BATCH_BYTES } from "@/lib/ingest/batch";
import { ingestBatch } from "@/lib/ingest/ingest";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "List events, newest first",
      access: ["reader"],
      query: eventQuerySchema,
      reply: eventPageSchema,
    },
    ({ ctx, query }) => listEvents(ctx, query),
  ),
  POST: operation(
    {
      summary: "Store a batch of events",
      access: ["collector"],
      body: batchSchema,
      maxBodyBytes: MAX_BATCH_BYTES,
      reply: ingestReplySchema,
    },
    ({ ctx, body }) => ingestBatch(ctx, body),
  ),
});
