import { operation, route } from "@/lib/console/http/route";
import { reviewSchema } from "@/lib/console/records/review";
import { commentOnReview, commentSchema } from "@/lib/console/reviews/comment";
import { seenQuerySchema } from "@/lib/console/reviews/unchanged";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  POST: operation(
    {
      summary: "Comment on a review task",
      access: ["reviewer"],
      query: seenQuerySchema,
      body: commentSchema,
      reply: reviewSchema,
    },
    ({ ctx, id, query, body }) => commentOnReview(ctx, id, body, query),
  ),
});
