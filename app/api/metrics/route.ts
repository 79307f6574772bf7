import { z } from "zod";
import { operation, route } from "@/lib/console/http/route";
import { scrapeMetrics } from "@/lib/console/operations/scrape-metrics";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get this replica's Prometheus metrics",
      description:
        "Also at `/metrics`. The token in `SANDBOX_AUDIT_METRICS_TOKEN` may read these and nothing else.",
      access: ["reader"],
      reply: z.instanceof(Response),
      replyTypes: ["text/plain"],
    },
    scrapeMetrics,
  ),
});
