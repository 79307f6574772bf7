import { z } from "zod";
import { countEvents } from "@/lib/console/base/count-events";
import { runtime } from "@/lib/console/base/runtime";
import { eventPageSchema, listEvents } from "@/lib/console/events/list-events";
import { operation, route } from "@/lib/console/http/route";
import {
  batchSchema,
  incomingEventSchema,
  ingestReplySchema,
  MAX_BATCH_BYTES,
} from "@/lib/console/ingest/batch";
import { ingestBatch } from "@/lib/console/ingest/ingest";
import { eventQuerySchema } from "@/lib/events/filters";
import { MAX_EVENTS_PER_BATCH } from "@/lib/events/types";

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
      description:
        "The reply follows the commit, and sending a batch again changes nothing. An invalid event is listed in `rejected`, and the rest are stored. An empty batch is a heartbeat.",
      body: batchSchema,
      documentedBody: batchSchema.extend({ events: z.array(incomingEventSchema).max(MAX_EVENTS_PER_BATCH) }),
      maxBodyBytes: MAX_BATCH_BYTES,
      reply: ingestReplySchema,
    },
    async ({ ctx, body }) => countEvents(await ingestBatch(ctx, body, runtime().sealKeys)),
  ),
});
