import { operation, route } from "@/lib/console/http/route";
import { listReviews, reviewPageSchema, reviewQuerySchema } from "@/lib/console/reviews/list";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List review tasks", access: ["reader"], query: reviewQuerySchema, reply: reviewPageSchema },
    ({ ctx, query }) => listReviews(ctx, query),
  ),
});
