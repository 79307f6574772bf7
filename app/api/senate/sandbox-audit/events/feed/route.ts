import { feedPageSchema, feedQuerySchema, readFeed } from "@/lib/audit/feed";
import { operation, route } from "@/lib/http/route";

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
