import { z } from "zod";
import { CSV_TYPE, exportEvents, exportQuerySchema } from "@/lib/console/events/export/export-events";
import { download, JSON_LINES } from "@/lib/console/http/download";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Export events",
      description:
        "Every event that matches, newest first, as CSV, JSON Lines or OCSF. A failure midway cuts the connection, and leaves the last line unfinished.",
      access: ["reader"],
      query: exportQuerySchema,
      reply: z.instanceof(Response),
      replyTypes: [JSON_LINES, CSV_TYPE],
    },
    async ({ ctx, query }) => {
      const { pieces, fileName, type } = await exportEvents(ctx, query);
      return download(pieces, fileName, type);
    },
  ),
});
