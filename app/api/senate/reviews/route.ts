import { listReviews, reviewPageSchema, reviewQuerySchema } from "@/lib/reviews/list";
import { operation, route } from "@/lib/http/route";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    { summary: "List review tasks", access: ["reader"], query: reviewQuerySchema, reply: reviewPageSchema },
    ({ ctx, query }) => listReviews(ctx, query),
  ),
});
