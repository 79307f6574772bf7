import { feedPageSchema, feedQuerySchema, readFeed } from "@/lib/console/events/feed";
import { operation, route } from "@/lib/console/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Poll for every event exactly once",
      access: ["reader"],
      query: feedQuerySchema,
      reply: feedPageSchema,
    },
    ({ ctx, query }) => readFeed(ctx, query),
  ),
});
